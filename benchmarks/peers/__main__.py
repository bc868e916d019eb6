"""Compute the peers' results that are not stored yet, the target problems first."""

import argparse
import logging
import time
import warnings
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from benchmarks.peers.cache import Result, cached
from benchmarks.problems.constrained import ConstrainedProblem, constrained_problems
from benchmarks.problems.fidelities import FidelityProblem, fidelity_problems
from benchmarks.problems.fronts import FrontProblem, FrontTable, front_problems, front_tables
from benchmarks.problems.functions import FunctionProblem, function_problems
from benchmarks.problems.maps import MapProblem, map_problems
from benchmarks.problems.tables import TableProblem, table_problems

PEERS = ("raster", "gpcam", "botorch", "optuna")
SEEDS = 10
FEWER_SEEDS = 5  # For problems that are not targets.


class Run(NamedTuple):
    """One call of a function in a module whose name starts with the peer's."""

    module: str
    function: str
    problem: (
        MapProblem
        | FunctionProblem
        | TableProblem
        | ConstrainedProblem
        | FrontProblem
        | FrontTable
        | FidelityProblem
    )
    seed: int

    @property
    def peer(self) -> str:
        return self.module.partition("_")[0]

    def compute(self) -> Result:
        module = import_module(f"benchmarks.peers.{self.module}")
        # Small matrices gain nothing from threads, and the peers warn at almost every step.
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return getattr(module, self.function)(self.problem, self.seed)


def planned_runs(data: Path | None) -> list[Run]:
    """Every run, ordered so that an interrupted pass leaves some seeds of every problem."""
    runs = [
        Run(peer, "map_field", problem, 0)
        for peer in ("raster", "gpcam")
        for problem in map_problems(data)
    ]
    runs += [
        Run(peer, "optimise", problem, seed)
        for problem in function_problems()
        for peer in ("optuna", "botorch", "gpcam")
        for seed in range(SEEDS if problem.group == "target" else FEWER_SEEDS)
    ]
    runs += [
        Run("botorch", "pick_rows", problem, seed)
        for problem in table_problems(data)
        for seed in range(SEEDS)
    ]
    runs += [
        Run(module, function, problem, seed)
        for module, function, problems in (
            ("botorch_constrained", "optimise", constrained_problems()),
            ("botorch_fronts", "optimise", front_problems()),
            ("botorch_fronts", "pick_rows", front_tables(data)),
            ("botorch_fidelities", "optimise", fidelity_problems()),
        )
        for problem in problems
        for seed in range(SEEDS if problem.group == "target" else FEWER_SEEDS)
    ]
    return sorted(runs, key=lambda run: (run.problem.group != "target", run.seed))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--data", type=Path, help="folder of real data (default: synthetic only)")
    parser.add_argument(
        "--peers",
        nargs="+",
        choices=PEERS,
        default=PEERS,
        help="peers to run; processes given different ones can work side by side",
    )
    parser.add_argument(
        "--seeds", nargs="+", type=int, default=range(SEEDS), help="seeds to run (default: all)"
    )
    arguments = parser.parse_args()
    failures = 0
    for run in planned_runs(arguments.data):
        if run.peer not in arguments.peers or run.seed not in arguments.seeds:
            continue
        label = f"{run.peer} {run.problem.name} seed {run.seed}"
        began = time.perf_counter()
        try:
            result = cached(run.peer, run.problem.name, run.seed, run.compute)
        except Exception:  # One peer's numerical failure should not cost the other runs.
            failures += 1
            logging.getLogger(__name__).exception("%s failed", label)
        else:
            print(f"{label}: {result} ({time.perf_counter() - began:.0f} s)", flush=True)
    if failures:
        raise SystemExit(f"{failures} runs failed")


if __name__ == "__main__":
    main()
