#!/usr/bin/env python3
"""Draws the manual's plots, and prints its table against QUDA, from the benchmarks' JSON."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt

from results import Row, load

# Microseconds a source, from a separate run: docs/performance.md says which.
QUDA = {
    "hisq_hop/double/32/1": 393,
    "hisq_hop/single/32/1": 195,
    "hisq_hop/half/32/1": 101,
    "hisq_hop/double/32/12": 113,
    "hisq_hop/single/32/12": 55,
    "hisq_hop/half/32/12": 63,
    "wilson_hop/double/32/1": 252,
    "wilson_hop/single/32/1": 120,
    "wilson_hop/half/32/1": 70,
    "wilson_hop/single/32/12": 69,
    "clover_hop/single/32/1": 167,
    "twisted_clover_hop/double/32/1": 367,
    "twisted_clover_hop/single/32/1": 195,
    "twisted_clover_hop/half/32/1": 132,
    "twisted_clover_hop/single/32/12": 135,
    "twisted_clover_hop/half/32/12": 110,
    "hisq_cg_iteration/double-half/32/1": 302,
    "hisq_cg_iteration/double-half/16/1": 62,
    "hisq_cg_iteration/double-half/32/12": 191,
    "twisted_clover_cg_iteration/double-half/32/1": 826,
    "twisted_clover_cg_iteration/double-half/16/1": 125,
    "hisq_smear_level/double/16/1": 1300,
    "hisq_force/double/16/1": 33000,
}
# Seconds for so many sources of hisq_job_0.002: its best set-up and its solves.
QUDA_JOB = {1: 3.8, 12: 7.32, 192: 23.9}


def print_table(rows: dict[str, Row]) -> None:
    print("| benchmark | µs a source | QUDA | speed-up | share of the copy rate |")
    print("|---|---|---|---|---|")
    for name, quda in QUDA.items():
        ours, share = rows[name]["us_per_source"], rows[name].get("copy_share")
        cells = [f"`{name}`", f"{ours:.{1 if ours < 1000 else 0}f}", str(quda),
                 f"{quda / ours:.2f}", f"{share:.0%}" if share else ""]
        print("| " + " | ".join(cells) + " |")


def plot_against_quda(rows: dict[str, Row], path: Path) -> None:
    names = list(QUDA)
    ratios = [rows[name]["us_per_source"] / QUDA[name] for name in names]
    bounds = [ratio * rows[name].get("copy_share", 0) for name, ratio in zip(names, ratios)]
    figure, axes = plt.subplots(figsize=(8.5, 6.5), layout="constrained")
    axes.barh(names, ratios, color="#7fb2dd", label="Plaqos")
    axes.barh(names, bounds, height=0.3, color="#17405f", label="its least bytes at the copy rate")
    axes.axvline(1, color="#b3261e", label="QUDA")
    axes.invert_yaxis()
    axes.set_xlabel("time over QUDA's (shorter is faster)")
    axes.legend(loc="lower center", bbox_to_anchor=(0.4, 1), ncols=3, frameon=False)
    figure.savefig(path, dpi=90)


def plot_multigrid(rows: dict[str, Row], path: Path) -> None:
    curves: dict[str, list[tuple[float, float]]] = {}
    for name, row in rows.items():
        if name.startswith("twisted_clover_solve/") and "/32/" in name:
            _, solver, _, mu = name.split("/")
            curves.setdefault(solver, []).append((float(mu), row["us_per_source"] / 1e6))
    figure, axes = plt.subplots(figsize=(6, 4), layout="constrained")
    for solver, points in curves.items():
        axes.loglog(*zip(*sorted(points)), "o-", label=solver)
    axes.set(xlabel="twisted mass μ", ylabel="seconds a source, to 1e-10")
    axes.legend()
    figure.savefig(path, dpi=90)


def plot_jobs(rows: dict[str, Row], path: Path) -> None:
    curves: dict[str, list[tuple[int, float]]] = {}
    for name, row in rows.items():
        if name.startswith("hisq_job_0.002/") and "/32/" in name:
            _, solver, _, count = name.split("/")
            seconds = row["us_per_source"] * int(count) / 1e6
            curves.setdefault(solver, []).append((int(count), seconds))
    figure, axes = plt.subplots(figsize=(6, 4), layout="constrained")
    for solver, points in curves.items():
        axes.loglog(*zip(*sorted(points)), "o-", label=solver)
    axes.loglog(list(QUDA_JOB), list(QUDA_JOB.values()), "s--", color="#b3261e", label="QUDA")
    axes.set(xlabel="sources, HISQ at mass 0.002", ylabel="seconds in all, set-up included")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("{x:g}")
    axes.legend()
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--folder", type=Path, default=Path(__file__).parent.parent / "docs")
    arguments = parser.parse_args()
    rows = load(arguments.results)
    print_table(rows)
    plot_against_quda(rows, arguments.folder / "against-quda.png")
    plot_multigrid(rows, arguments.folder / "multigrid.png")
    plot_jobs(rows, arguments.folder / "sources.png")


if __name__ == "__main__":
    main()
