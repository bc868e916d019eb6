"""The processes of a server that a test has started."""

import subprocess
from contextlib import suppress

import psutil


def family(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def worker(server):
    children = psutil.Process(server.process.pid).children()
    return next(child for child in children if "spawn_main" in " ".join(child.cmdline()))


def trainers(server):
    return [child for child in worker(server).children() if child.nice() == 19]


def have_ended(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def limit_files(pids, size, user=None):
    """Have these processes' writes fail beyond a size, as on a full disk. None lifts that."""
    for pid in pids:
        limit = f"--fsize={'unlimited' if size is None else size}:"
        done = subprocess.run(["prlimit", f"--pid={pid}", limit], user=user, capture_output=True)
        assert done.returncode == 0 or not psutil.pid_exists(pid), done.stderr
