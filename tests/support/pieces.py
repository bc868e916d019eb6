"""Work for a cluster, in a module that its workers can import."""

import os
import time


def held(folder, piece):
    """Say which process has begun, and wait to be let go."""
    (folder / f"begun-{os.getpid()}").touch()
    while not (folder / "go").exists():
        time.sleep(0.02)
    return piece**2, os.getpid()


def picked(table, index):
    return table[index], os.getpid()
