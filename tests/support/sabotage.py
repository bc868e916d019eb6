"""Installed as `sitecustomize` in a test's server: it notes trainings, and spoils them on request.

A file beside it, named after an output, says what is to become of that output's trainings.
"""

import functools
import shutil
import sys
import time
from pathlib import Path

FOLDER = Path(__file__).parent


class Sabotage:
    def __init__(self, folder):
        shutil.copy(__file__, folder / "sitecustomize.py")
        self._folder, self.environment = folder, {"PYTHONPATH": str(folder)}

    def spoil(self, output, way):
        (self._folder / f"{output}.fate").write_text(way)

    def trainings(self, output):
        """Return the number of rows of each so far, with whether it was a quick one."""
        log = self._folder / f"{output}.log"
        lines = log.read_text().splitlines() if log.exists() else []
        return [(int(line.split()[0]), line.endswith("True")) for line in lines]


def _install():
    from nextpoint.app.planning.recipe import Recipe

    train = Recipe.train

    @functools.wraps(train)
    def spoilt(recipe, data, previous, quick=False):
        with (FOLDER / f"{recipe.names[0]}.log").open("a") as log:
            print(len(data), quick, file=log)
        fate = FOLDER / f"{recipe.names[0]}.fate"
        while way := fate.exists() and fate.read_text():
            if way == "fail":
                raise ArithmeticError("no luck")
            time.sleep(0.02 if way == "dawdle" else 3600)
        return train(recipe, data, previous, quick)

    Recipe.train = spoilt


if __name__ == "sitecustomize" and "--multiprocessing-fork" in sys.argv:
    _install()
