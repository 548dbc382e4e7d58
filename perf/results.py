"""Reads what `plaqos-perf --benchmark_out=FILE` wrote."""

import json
from pathlib import Path

Row = dict[str, float]


def load(paths: list[Path]) -> dict[str, Row]:
    """The counters of each benchmark, by its name."""
    runs = (json.loads(path.read_text()) for path in paths)
    return {row["name"]: row for run in runs for row in run["benchmarks"]}
