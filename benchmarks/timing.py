"""Side-by-side timing, and the report format that the benchmarks share."""

import argparse
import platform
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import joblib
import pandas as pd

RESULTS = Path(__file__).parent.parent / "nbs" / "reference" / "results"


def parser(description: str | None) -> argparse.ArgumentParser:
    """The options that every benchmark takes."""
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("--data", type=Path, help="a folder of the larger public sets")
    options.add_argument("--large", action="store_true", help="simulate files of gigabytes")
    options.add_argument("--save", action="store_true", help="update the benchmarks page's data")
    return options


def race(*jobs: Callable[[], object], seconds: float = 1.0, rounds: int = 3) -> list[float]:
    """Each job's best time. The jobs take turns, so that all meet the same noise."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for i, job in enumerate(jobs):
            deadline = time.perf_counter() + seconds / rounds / len(jobs)
            while True:
                start = time.perf_counter()
                job()
                stop = time.perf_counter()
                best[i] = min(best[i], stop - start)
                if stop > deadline:
                    break
    return best


def machine() -> str:
    """The hardware and the versions that a result belongs to."""
    processor, cpuinfo = platform.processor(), Path("/proc/cpuinfo")
    if cpuinfo.exists():
        names = [line for line in cpuinfo.read_text().splitlines() if line.startswith("model name")]
        processor = names[0].partition(":")[2].strip() if names else platform.machine()
    packages = [f"{name} {version(name)}" for name in ("numpy", "numba", "pandas", "scikit-learn")]
    python = f"Python {platform.python_version()}"
    return f"{processor}, {joblib.cpu_count()} cores; {', '.join([python, *packages])}"


def report(name: str, table: pd.DataFrame, save: bool) -> None:
    """Print a table of results, and if asked, keep it for the benchmarks page."""
    print(f"\n{name}: {machine()}")
    print(table.to_string(index=False, na_rep="", float_format=lambda x: f"{x:.3g}"))
    if save:
        RESULTS.mkdir(parents=True, exist_ok=True)
        rows = table.to_csv(index=False, float_format="%.4g", lineterminator="\n")
        (RESULTS / f"{name}.csv").write_text(f"# {machine()}\n{rows}", encoding="utf-8")
