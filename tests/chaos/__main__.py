"""Run 32 instruments through kills, restarts, lost answers and full disks, and check it all."""

import argparse
import itertools
import logging
import random
import shutil
import signal
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import mkdtemp

from nextpoint import Client
from tests.chaos.crowd import Crowd
from tests.chaos.site import PATIENCE, Site
from tests.chaos.switchboard import Switchboard
from tests.support.api import eventually
from tests.support.postgres import programs

_VICTIMS = "server", "worker", "trainer"
_KILLS_BETWEEN_OUTAGES = 6


def run(database, kills, seed, folder):
    """Return what went wrong."""
    chance, switchboard, done = random.Random(seed), Switchboard(seed), Counter()
    with Site(folder, switchboard, chance, has_postgres=database == "postgresql") as site:
        site.start()
        (crowd := Crowd(switchboard.url, site.token, folder)).start()

        def rush():
            crowd.rush()
            time.sleep(chance.uniform(0, 0.15))

        def recover(fault):
            """Every instrument has to get on again by itself."""
            done[fault] += 1
            before = dict(crowd.steps)
            crowd.rush()
            eventually(
                lambda: crowd.errors or all(crowd.steps[key] > n for key, n in before.items()),
                PATIENCE,
            )
            print(f"{database}: {fault}; {sum(crowd.steps.values())} results", flush=True)

        recover("start")
        for number, victim in zip(range(kills), itertools.cycle(_VICTIMS)):
            if crowd.errors:
                break
            with site.aimed_at(victim) as server:
                if victim == "trainer":
                    with Client(server.url, site.token) as client:
                        client.campaign(chance.choice([*crowd.histories])).train(wait=False)
                rush()
            recover(f"{victim} killed")
            if number % _KILLS_BETWEEN_OUTAGES == 0:
                rush()
                refusals = switchboard.counts["503 with Retry-After"] + 20
                with site.disk_full():
                    crowd.rush()
                    eventually(
                        lambda n=refusals: switchboard.counts["503 with Retry-After"] > n, PATIENCE
                    )
                recover("disk full")
                if database == "postgresql":
                    rush()
                    site.restart_postgres()
                    recover("PostgreSQL restarted")
        crowd.stop(PATIENCE)
        faults = crowd.faults(PATIENCE)

    histories = crowd.histories.values()
    del done["start"]
    done["results"] = sum(len(each.told) for each in histories)
    done["of them spooled"] = sum(told.id is None for each in histories for told in each.told)
    done["events heard"] = sum(len(heard) for each in histories for heard in each.heard.values())
    print(
        f"\n{database}:", *(f"{n:7} {k}" for k, n in (done + switchboard.counts).items()), sep="\n"
    )
    rude = switchboard.counts["other 5xx"]
    return faults + [f"{rude} answers were a 5xx other than 503 with Retry-After"] * bool(rude)


def main():
    databases = ["sqlite", "postgresql"]
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--kills", type=int, default=100, help="in all (default: 100)")
    parser.add_argument("--databases", nargs="+", choices=databases, default=databases)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Leave no server behind.
    if "postgresql" in arguments.databases and programs() is None:
        sys.exit("PostgreSQL is not installed; install it, or pass --databases sqlite")
    logging.getLogger("nextpoint").setLevel(logging.ERROR)  # Each retry would warn.
    for database in arguments.databases:
        folder = Path(mkdtemp(prefix="nextpoint-chaos-", dir="/var/tmp"))
        print(f"seed {arguments.seed}; if the run fails, its data and logs stay in {folder}")
        kills = -(-arguments.kills // len(arguments.databases))
        if faults := run(database, kills, arguments.seed, folder):
            sys.exit("\n".join([*faults[:50], f"FAILED with {len(faults)} faults"]))
        print("The history is sound.\n")
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
