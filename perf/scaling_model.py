#!/usr/bin/env python3
"""Prints the tables of docs/scale.md: a model of solves on many GPUs, or with --checks the same
model of the machine that `plaqos check` ran on, beside what was measured there."""

import argparse
import json
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from results import Row, load

Extents = tuple[int, ...]
MEASURED = (32,) * 4  # the size of the benchmarks
LOCAL = (40,) * 4
GPU_GB = 80
SOURCES_TOGETHER = 6
JOB_SOURCES = 96  # for each group


@dataclass(frozen=True)
class Link:
    latency_us: float
    gb_per_s: float

    def us(self, size: float) -> float:
        return self.latency_us + size / (1e3 * self.gb_per_s) if size else 0


@dataclass(frozen=True)
class Machine:
    node_ranks: int
    inside: Link
    between: Link
    overlaps: bool  # a CPU copies its messages itself


@dataclass(frozen=True)
class Stencil:
    depth: int
    site_bytes: int


def ghost_sites(local: Extents, mu: int, depth: int) -> int:
    """Of one parity, on one face."""
    return depth * math.prod(local) // local[mu] // 2


def message_us(machine: Machine, local: Extents, grid: Extents, stencil: Stencil,
               directions: range) -> float:
    """On the worst rank of a grid that fills each node with x fastest."""
    inside = between = 0
    room = machine.node_ranks
    for mu, ranks in enumerate(grid):
        on_node = math.gcd(room, ranks)
        room //= on_node
        if ranks > 1 and mu in directions:
            leaving = 0 if on_node == ranks else 1 if on_node > 1 else 2
            face = ghost_sites(local, mu, stencil.depth) * stencil.site_bytes
            inside, between = inside + (2 - leaving) * face, between + leaving * face
    return max(machine.inside.us(inside), machine.between.us(between))


def hop_us(machine: Machine, local: Extents, grid: Extents, stencil: Stencil, kernels_us: float,
           sources: int = 1) -> float:
    """For each source. Stages travel one after another, and a piece starts once it has its own."""
    together = min(sources, SOURCES_TOGETHER)
    batch = Stencil(stencil.depth, together * stencil.site_bytes)
    inner = math.prod(max(0, 1 - 2 * stencil.depth / local[mu]) for mu in (1, 2, 3) if grid[mu] > 1)
    stages = [(range(1), inner), (range(1, 4), 1 - inner)] if 0.25 <= inner < 1 else [(range(4), 1)]
    arrived = computed = 0.0
    for directions, share in stages:
        for _ in range(sources // together):
            start = arrived if machine.overlaps else computed
            arrived = start + message_us(machine, local, grid, batch, directions)
            computed = max(computed, arrived) + share * together * kernels_us
    return computed / sources


def iteration_us(check: dict[str, Any]) -> float:
    """Of HISQ CG, from the JSON of `plaqos check`."""
    dims, grid, times = check["dims_xyzt"], tuple(check["grid"]), check["times"]
    inside, between = (Link(times[f"{kind}_latency_us"] or 0, times[f"{kind}_gb_per_s"] or 1)
                       for kind in ("inside", "between"))
    nodes = len({rank["host"] for rank in check["ranks"]})
    on_gpu = times["hop_precision"] == "half"
    hop = hop_us(Machine(math.prod(grid) // nodes, inside, between, on_gpu),
                 tuple(extent // parts for extent, parts in zip(dims, grid)), grid,
                 Stencil(3, 16 if on_gpu else 24), times["hop_kernels_us"])
    return float(2 * hop + times["algebra_us"] + times["sum_us"])


def compare(checks: list[Path], results: list[Path]) -> None:
    """Of repeated runs, the medians are compared."""
    measured: dict[tuple[str, int], list[float]] = defaultdict(list)
    modelled: dict[tuple[str, int], list[float]] = defaultdict(list)
    for name, row in (item for path in results for item in load([path]).items()):
        if "ranks" in row:
            measured[name.split("/")[2], int(row["ranks"])].append(row["us_per_source"])
    for check in (json.loads(path.read_text()) for path in checks):
        dims = "x".join(map(str, check["dims_xyzt"]))
        modelled[dims, len(check["ranks"])].append(iteration_us(check))
    print("| lattice | ranks | measured, µs | model, µs | model over measured |")
    print("|---|---|---|---|---|")
    for (dims, ranks), times in modelled.items():
        real, model = median(measured[dims, ranks]), median(times)
        print(f"| {dims.replace('x', '×')} | {ranks} | {real:,.0f} | {model:,.0f} "
              f"| {model / real:.2f} |")


@dataclass(frozen=True)
class Solve:
    """For one source on one GPU's sites: its time alone, and what a grid adds."""
    alone_us: float
    added_us: float
    gb: float
    field_bytes: int  # at a site, like the next
    operator_bytes: int


@dataclass(frozen=True)
class Cluster:
    rows: dict[str, Row]
    machine: Machine
    sum_step_us: float
    grid: Extents

    def us(self, name: str) -> float:
        return self.rows[name]["us_per_source"] * math.prod(LOCAL) / math.prod(MEASURED)

    def gb(self, name: str) -> float:
        return self.rows[name]["peak_GB"] * math.prod(LOCAL) / math.prod(MEASURED)

    def sum_us(self) -> float:
        return self.machine.between.latency_us + self.sum_step_us * math.log2(math.prod(self.grid))

    def added_to_hop(self, name: str, stencil: Stencil, sources: int) -> float:
        """What halos add to the kernels is taken to follow the number of ghosts."""
        forced = range(4) if self.grid[0] > 1 else range(1, 4)
        plain = f"{name}/half/32/{sources}"
        with_halos = plain.replace("/", "_halo/" if self.grid[0] > 1 else "_halo_yzt/", 1)
        ghosts = sum(ghost_sites(LOCAL, mu, 1) for mu in range(4) if self.grid[mu] > 1)
        extra = self.rows[with_halos]["us_per_source"] - self.rows[plain]["us_per_source"]
        extra *= ghosts / sum(ghost_sites(MEASURED, mu, 1) for mu in forced)
        kernels = self.us(plain) + extra
        return hop_us(self.machine, LOCAL, self.grid, stencil, kernels, sources) - self.us(plain)

    def hisq(self, name: str, sources: int, gb: float) -> Solve:
        iteration = 2 * self.added_to_hop("hisq_hop", Stencil(3, 16), sources)
        added = self.rows[name]["solver_iterations"] * (iteration + self.sum_us() / sources)
        return Solve(self.us(name), added, gb, 48, 8 * 27 * 8)

    def multigrid(self) -> Solve:
        """On three levels, with no coarse message hidden."""
        plain, halo = (f"twisted_clover_solve/multigrid{kind}/32/0.001" for kind in ("", "-halo"))
        counts = self.rows[halo]
        fine = self.added_to_hop("twisted_clover_hop", Stencil(1, 32), 1)
        coarse = sum(counts[f"{level}_halos"]
                     * message_us(self.machine, tuple(extent // block for extent in LOCAL),
                                  self.grid, Stencil(1, numbers * 8), range(4))
                     for level, block, numbers in (("coarse", 4, 48), ("coarsest", 8, 64)))
        forced_fine = (self.rows["twisted_clover_hop_halo/half/32/1"]["us_per_source"]
                       - self.rows["twisted_clover_hop/half/32/1"]["us_per_source"])
        coarse_kernels = (counts["us_per_source"] - self.rows[plain]["us_per_source"]
                          - counts["fine_halos"] * forced_fine)
        added = (counts["fine_halos"] * fine + max(0, coarse_kernels) + coarse
                 + counts["global_sums"] * self.sum_us())
        return Solve(self.us(plain), added, self.gb(plain), 192, (8 * 8 + 54) * 8)

    def solves(self) -> list[Solve]:
        plain_gb = self.gb("hisq_propagator/double-half/32/3")
        return [self.hisq("hisq_solution_0.01/double-half/32/1", 1, plain_gb),
                self.hisq("hisq_solution_0.01/double-half/32/12", 12, 4 * plain_gb),
                self.hisq("hisq_deflated_1024/double-half/32/12", 12,
                          self.gb("hisq_modes_1024/single/32/1")),
                self.multigrid()]


def print_clusters(rows: dict[str, Row], machine: Machine, sum_step_us: float) -> None:
    print("| GPUs | lattice | grid | CG, 1 source | CG, 12 | deflated CG, 12 | multigrid, 1 |")
    print("|---|---|---|---|---|---|---|")
    for grid, groups in (((1, 1, 2, 2), 1), ((1, 2, 2, 4), 1), ((2, 2, 2, 2), 1), ((4, 4, 8, 8), 1),
                         ((1, 1, 1, 4), 256)):
        gpus = f"{groups * math.prod(grid):,}"
        cells = [gpus if groups == 1 else f"{gpus} in groups of {math.prod(grid)}",
                 "×".join(str(extent * ranks) for extent, ranks in zip(LOCAL, grid)),
                 ",".join(map(str, grid))]
        for solve in Cluster(rows, machine, sum_step_us, grid).solves():
            moved = math.prod(LOCAL) * (2 * solve.field_bytes + solve.operator_bytes / JOB_SOURCES)
            whole = solve.alone_us + solve.added_us + (groups > 1) * machine.between.us(moved)
            cells.append(f"{solve.alone_us / whole:.0%}" if solve.gb <= GPU_GB else "too large")
        print("| " + " | ".join(cells) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="of plaqos-perf")
    parser.add_argument("--checks", type=Path, nargs="+", help="of plaqos check --json")
    parser.add_argument("--gigabytes-per-second", type=float, default=25, help="between nodes")
    parser.add_argument("--node-gigabytes-per-second", type=float, default=200)
    parser.add_argument("--latency-us", type=float, default=15)
    parser.add_argument("--sum-step-us", type=float, default=2)
    given = parser.parse_args()
    if given.checks:
        return compare(given.checks, given.results)
    machine = Machine(4, Link(given.latency_us, given.node_gigabytes_per_second),
                      Link(given.latency_us, given.gigabytes_per_second), overlaps=True)
    print_clusters(load(given.results), machine, given.sum_step_us)


if __name__ == "__main__":
    main()
