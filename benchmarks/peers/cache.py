"""The peers' results, kept in a JSON file because they take an hour to compute.

The file nests peer, version, problem and seed. A result is {"regret": ...}, {"finds": ...},
{"share": ...} of the best hypervolume, or for a map the error by number of measurements. Some add
the median CPU "seconds" of a suggestion. After changing a problem, delete its entries.
"""

import fcntl
import json
import os
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

Result = dict[str, float]
Results = dict[str, dict[str, dict[str, dict[str, Result]]]]

RESULTS = Path(__file__).with_name("results.json")


def cached(peer: str, problem: str, seed: int, compute: Callable[[], Result]) -> Result:
    """The stored result for the installed version of the peer, computed first if missing."""
    version = metadata.version("scipy" if peer == "raster" else peer)
    result = _load().get(peer, {}).get(version, {}).get(problem, {}).get(str(seed))
    if result is None:
        result = compute()
        _store(peer, version, problem, seed, result)
    return result


def stored_version(peer: str) -> str | None:
    """The version of the peer that was stored last (of scipy, for the raster)."""
    return next(reversed(_load().get(peer, {})), None)


def stored_results(peer: str, problem: str) -> list[Result]:
    """That version's results in order of seed, which may be none. No peer need be installed."""
    by_seed = _load().get(peer, {}).get(stored_version(peer) or "", {}).get(problem, {})
    return [by_seed[seed] for seed in sorted(by_seed, key=int)]


def _load() -> Results:
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}


def _store(peer: str, version: str, problem: str, seed: int, result: Result) -> None:
    # The folder carries the lock, since the file is replaced so that no reader sees half of it.
    folder = os.open(RESULTS.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        results = _load()
        by_problem = results.setdefault(peer, {}).setdefault(version, {})
        by_problem.setdefault(problem, {})[str(seed)] = result
        draft = RESULTS.with_suffix(".tmp")
        draft.write_text(json.dumps(results, indent=1) + "\n")
        draft.replace(RESULTS)
    finally:
        os.close(folder)
