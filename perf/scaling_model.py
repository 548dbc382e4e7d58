#!/usr/bin/env python3
"""Prints the tables of docs/scale.md: a model of a double-half HISQ CG iteration on many GPUs."""

import argparse
import itertools
import math
from pathlib import Path

from results import Row, load

Extents = tuple[int, ...]
GPUS = (1, 4, 16, 64, 256, 1024)
GHOST_LAYERS = 6  # three on each side


def at_volume(rows: dict[str, Row], name: str, sites: int) -> float:
    """A kernel's time on the line through its times at 16^4 and 32^4, but never under the first."""
    small, large = (rows[f"{name}/{size}/1"]["us_per_source"] for size in (16, 32))
    return small + (large - small) * max(0, sites - 16**4) / (32**4 - 16**4)


def halo_bytes(local: Extents, grid: Extents, vector_bytes: int = 16) -> int:
    faces = sum(math.prod(local) // 2 // extent for extent, ranks in zip(local, grid) if ranks > 1)
    return GHOST_LAYERS * faces * vector_bytes


def split(lattice: Extents, grid: Extents) -> Extents:
    return tuple(extent // ranks for extent, ranks in zip(lattice, grid))


def grids(gpus: int) -> list[Extents]:
    counts = [n for n in range(1, gpus + 1) if gpus % n == 0]
    return [grid for grid in itertools.product(counts, repeat=4) if math.prod(grid) == gpus]


def iteration_us(rows: dict[str, Row], network: argparse.Namespace, local: Extents, grid: Extents,
                 staging_us_per_byte: float) -> float:
    sites, gpus = math.prod(local), math.prod(grid)
    alone = at_volume(rows, "hisq_cg_iteration/double-half", sites)
    if gpus == 1:
        return alone
    interior = at_volume(rows, "hisq_hop/half", sites)
    halo_kernels = at_volume(rows, "hisq_hop_halo/half", sites) - interior
    us_per_byte = 1e-3 / network.gigabytes_per_second + staging_us_per_byte
    messages: float = network.latency_us + halo_bytes(local, grid) * us_per_byte
    global_sum: float = network.latency_us + network.sum_step_us * math.log2(gpus)
    return alone + 2 * (halo_kernels + max(0.0, messages - interior)) + global_sum


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--gigabytes-per-second", type=float, default=25)
    parser.add_argument("--latency-us", type=float, default=15)
    parser.add_argument("--sum-step-us", type=float, default=2)
    network = parser.parse_args()
    rows = load(network.results)
    staged = rows["hisq_hop_staged/single/32/1"]["us_messages_alone"]
    staging = staged / halo_bytes((32,) * 4, (1, 1, 1, 2), vector_bytes=24)

    def weak(gpus: int) -> tuple[Extents, Extents]:
        return (32,) * 4, min(grids(gpus), key=sum)

    def strong(gpus: int) -> tuple[Extents, Extents]:
        lattice = (64, 64, 64, 128)
        fitting = (grid for grid in grids(gpus) if max(grid) <= 32)
        grid = min(fitting, key=lambda grid: halo_bytes(split(lattice, grid), grid))
        return split(lattice, grid), grid

    for layout in (weak, strong):
        print("| GPUs | local lattice | halo, MB "
              "| direct, µs | efficiency | staged, µs | efficiency |")
        print("|---|---|---|---|---|---|---|")
        us_per_site = iteration_us(rows, network, *layout(1), 0) / math.prod(layout(1)[0])
        for gpus in GPUS:
            local, grid = layout(gpus)
            cells = [str(gpus), "×".join(map(str, local)), f"{halo_bytes(local, grid) / 1e6:.1f}"]
            for cost in (0, staging):
                time = iteration_us(rows, network, local, grid, cost)
                cells += [f"{time:.0f}", f"{us_per_site * math.prod(local) / time:.0%}"]
            print("| " + " | ".join(cells) + " |")
        print()


if __name__ == "__main__":
    main()
