import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from functools import partial

import numpy as np
import psutil
import pytest

from nextpoint.demo.launch import running_server
from nextpoint.gp.spreading import as_finished, spread, width
from tests.support.api import Lab, body, connect, definition, eventually
from tests.support.pieces import held, picked


def interrupted(folder, begun, kill):
    """Run six pieces, and kill something once so many workers are in the midst of one."""
    folder.mkdir()
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(copy_context().run, lambda: list(spread(partial(held, folder), range(6))))
        try:
            eventually(lambda: len(list(folder.glob("begun-*"))) == begun, 180)
            kill()
        finally:
            (folder / "go").touch()
        squares, pids = zip(*job.result(180), strict=True)
    assert squares == (0, 1, 4, 9, 16, 25)
    return set(pids)


def killed(process):
    process.kill()
    process.wait()


def test_work_is_done_whatever_part_of_the_cluster_is_lost(dask, engine, tmp_path):
    here, table = os.getpid(), np.arange(300_000.0)
    assert list(spread(partial(picked, table), [7])) == [(7, here)]  # It has no worker yet.

    dask.add_workers(2)
    first, second = dask.workers
    for process in dask.scheduler, first:
        sockets = psutil.Process(process.pid).net_connections()
        assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]
    assert width() == 2
    values, pids = zip(*spread(partial(picked, table), range(9)), strict=True)
    assert values == tuple(range(9))
    assert here not in pids
    with pytest.raises(IndexError):
        list(spread(partial(picked, table), [0, len(table)]))
    with closing(as_finished(partial(picked, table), range(50))) as results:
        index, (value, _) = next(results)
    assert value == index

    assert interrupted(tmp_path / "one", 2, partial(killed, first)) == {second.pid}
    assert interrupted(tmp_path / "last", 1, partial(killed, second)) == {here}
    dask.add_workers(1)
    assert interrupted(tmp_path / "scheduler", 1, partial(killed, dask.scheduler)) == {here}
    assert width() == 1


def test_work_goes_on_here_when_the_scheduler_stops_answering(dask, engine, tmp_path):
    dask.add_workers(1)
    freeze = psutil.Process(dask.scheduler.pid).suspend
    assert interrupted(tmp_path / "frozen", 1, freeze) == {os.getpid()}


def test_a_server_sends_its_heavy_work_to_the_cluster_and_goes_on_without_it(dask, tmp_path):
    def field(x, y):
        return np.sin(9 * x) * np.cos(7 * y)

    def train(campaign, rows):
        points = rng.uniform(size=(rows, 2))
        campaign.load(points, field(*points.T), 0.01)
        report = body(campaign.post(route="/train", wait=True))
        assert not report["warnings"]
        return report["outputs"]["out"]

    rng = np.random.default_rng(0)
    dask.add_workers(2)
    with (
        running_server(tmp_path / "data", "--dask", dask.address) as server,
        connect(server) as http,
    ):
        plain = Lab(http, definition())
        assert train(plain, 200)["scores"]["nrmse"] < 0.05
        assert (trainings := dask.pieces_done()) >= 1

        probes = rng.uniform(0.1, 0.9, size=(20_000, 2))
        found = plain.predict(probes)["mean"]
        assert (predictions := dask.pieces_done()) >= trainings + 2
        assert found[::100] == pytest.approx(plain.predict(probes[::100])["mean"], abs=1e-9)

        sparse = Lab(http, definition(model={"inference": "gp2scale", "sparsity": {"sweeps": 1}}))
        notes = train(sparse, 4200)["notes"]["gp2scale"]
        assert dask.pieces_done() >= predictions + 2 * notes["evaluated"] > predictions

        before = dask.pieces_done()
        train(Lab(http, definition(model={"training": "hgdl"})), 30)
        # The sparse model's scores may still add its two blocks.
        eventually(lambda: dask.pieces_done() >= before + 2 + 4, 120)

        killed(dask.scheduler)
        plain.run(field, 3)
        assert train(plain, 60)["trained_on"] == 263
