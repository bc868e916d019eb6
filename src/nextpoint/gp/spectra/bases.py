"""Fitting and loading a basis by the name of its method."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from nextpoint.gp.arrays import Array
from nextpoint.gp.spectra.autoencoder import Autoencoder
from nextpoint.gp.spectra.basis import Basis
from nextpoint.gp.spectra.gplvm import Latent
from nextpoint.gp.spectra.kmeans import Clusters
from nextpoint.gp.spectra.nmf import NonNegative
from nextpoint.gp.spectra.pca import Principal
from nextpoint.gp.spectra.samples import without_gaps

__all__ = ["Basis", "Method", "fit_basis", "load_basis"]

Method = Literal["pca", "nmf", "autoencoder", "gplvm", "kmeans"]

_KINDS: dict[Method, type[Basis]] = {
    "pca": Principal,
    "nmf": NonNegative,
    "autoencoder": Autoencoder,
    "gplvm": Latent,
    "kmeans": Clusters,
}


def fit_basis(
    method: Method, rows: Array, components: int, previous: Basis | None = None, seed: int = 0
) -> Basis:
    """Learn a basis from rows of shape (n, channels).

    Args:
        previous: An earlier basis, whose components the new ones follow in order, sign and
            scale. One of another method, or for other channels, is ignored.
    """
    kind = _KINDS[method]
    filled = without_gaps(rows)[0]
    if not len(filled) or components < 1:
        raise ValueError("a basis needs a row with a finite value, and at least one component")
    if not isinstance(previous, kind) or previous.channels != filled.shape[1]:
        previous = None
    return kind.fit(filled, components, previous, seed % 2**32)


def load_basis(method: Method, state: Mapping[str, Array]) -> Basis:
    """Rebuild a basis from its `state()`."""
    return _KINDS[method](**{name: np.asarray(array) for name, array in state.items()})
