"""Instruments and listeners, which use the Python client on its defaults."""

import itertools
import math
import random
import threading

from nextpoint import Client
from tests.chaos.history import History, Told
from tests.support.api import definition

CAMPAIGNS, INSTRUMENTS_EACH, LISTENERS_EACH = 8, 4, 2
_EXPOSURE_SECONDS = 1.0
# An instrument then rests until the next rush, so that a slow machine is not given more work.
_STEPS_PER_RUSH = 2


class Crowd:
    """A quarter of the instruments spool, and a quarter ask for new points with a key."""

    def __init__(self, url, token, folder):
        self._url, self._token, self._folder = url, token, folder
        self.client = Client(url, token)
        self.histories, self.errors = {}, []
        self.steps = {}
        self._instruments, self._listeners, self._is_over = [], {}, False
        self._bell = threading.Condition()
        self._steps_at_rush = {}

    def start(self):
        for number in range(CAMPAIGNS):
            goal = "maximize" if number == 0 else "map"
            name = self.client.create(definition(goal=goal)).name
            self.histories[name] = History()
            labels = [f"listener {each}" for each in range(LISTENERS_EACH)]
            self._listeners[name] = [self._run(self._listen, name, label) for label in labels]
            for each in range(INSTRUMENTS_EACH):
                self.steps[name, each] = 0
                self._instruments.append(self._run(self._measure, name, each))

    def rush(self):
        """End every exposure now, so that a fault finds requests under way."""
        with self._bell:
            self._steps_at_rush = dict(self.steps)
            self._bell.notify_all()

    def stop(self, seconds):
        self._is_over = True
        self.rush()
        for thread in self._instruments:
            thread.join(seconds)
            assert not thread.is_alive(), "an instrument hangs"

    def faults(self, seconds):
        """Check the whole history, once the instruments have stopped."""
        found = []
        for name, history in self.histories.items():
            (campaign := self.client.campaign(name)).pause()
            _to_the_pause(campaign, events := [])
            for thread in self._listeners[name]:
                thread.join(seconds)
            found += [f"{name}: {each}" for each in history.faults(campaign.measurements(), events)]
        return found + self.errors

    def _run(self, work, *arguments):
        def run():
            try:
                work(*arguments)
            except Exception as error:
                self.errors.append(f"{arguments}: {error!r}")

        (thread := threading.Thread(target=run, daemon=True)).start()
        return thread

    def _measure(self, name, number):
        spool = self._folder / f"spool-{name}" if number == 0 else None
        history, label = self.histories[name], f"instrument-{number}"
        with Client(self._url, self._token, spool=spool) as client:
            campaign = client.campaign(name, instrument=label)
            offers = (campaign.suggest(wait=20).suggestions for _ in itertools.count())
            for point in itertools.chain.from_iterable(offers) if number == 1 else campaign:
                with history.measuring(label, point.id, point.parameters):
                    self._expose((name, number))
                value = math.sin(9 * point["x"] * point["y"]) + random.gauss(0, 0.01)
                tag = f"{label}, result {self.steps[name, number]}"
                stored = campaign.tell(point, {"out": value}, metadata={"tag": tag})
                history.told.append(Told(stored, tag, point.id, point.parameters, value))
                self.steps[name, number] += 1
                if self._is_over:
                    return client.flush()
        raise AssertionError("the campaign ended")

    def _expose(self, key):
        with self._bell:
            is_resting = self.steps[key] - self._steps_at_rush.get(key, 0) >= _STEPS_PER_RUSH
            if not self._is_over:
                self._bell.wait(None if is_resting else random.uniform(0, _EXPOSURE_SECONDS))

    def _listen(self, name, label):
        with Client(self._url, self._token) as client:
            _to_the_pause(client.campaign(name), self.histories[name].heard.setdefault(label, []))


def _to_the_pause(campaign, heard):
    """Collect events up to the pause that marks the end of the run."""
    for event in campaign.events(after=0):
        heard.append(event)
        if event["type"] == "paused":
            return
