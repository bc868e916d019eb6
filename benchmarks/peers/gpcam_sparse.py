"""gpCAM's gp2Scale, with the quicker of its Wendland kernels, on points sorted as it advises."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from distributed import Client
from gpcam import GPOptimizer, kernels

from benchmarks.problems import Array


@contextmanager
def likelihood(
    points: Array, values: Array, noise: float, radius: float
) -> Iterator[Callable[[float], float]]:
    """Yield the log likelihood as a function of the radius, on two workers."""
    order = np.argsort(points[:, 0])
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, **private) as client, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = GPOptimizer(
            points[order],
            values[order],
            init_hyperparameters=np.array([1.0, radius, radius]),
            noise_variances=np.full(len(values), noise),
            kernel_function=kernels.wendland_anisotropic_gp2Scale_cpu_sparse,
            gp2Scale=True,
            dask_client=client,
        )
        yield lambda radius: float(model.log_likelihood(np.array([1.0, radius, radius])))
