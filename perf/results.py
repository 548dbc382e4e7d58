"""Reads what `plaqos-perf --benchmark_out=FILE` wrote."""

import json
from pathlib import Path

Row = dict[str, float]


def load(paths: list[Path]) -> dict[str, Row]:
    """The counters of each benchmark, by its name."""
    return {row["name"]: row for path in paths for row in json.loads(path.read_text())["benchmarks"]}
