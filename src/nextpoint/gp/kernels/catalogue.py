"""The kernels that a definition can name.

Each is made by a function of a `Scope`, whose other arguments are its fields in the definition.
It raises a ValueError, with the reason, where it cannot work. A site's entry point is the same.
"""

from collections.abc import Callable

from nextpoint.gp.kernels import amplitude, deep, gibbs, matern, periodic, rational, rotated
from nextpoint.gp.kernels.base import Kernel
from nextpoint.gp.kernels.profiles import PROFILES
from nextpoint.gp.kernels.scope import Scope

Maker = Callable[..., Kernel]


def _stationary(profile: str) -> Callable[[Scope], Kernel]:
    return lambda scope: scope.scaled(scope.base(profile))


MAKERS: dict[str, Maker] = {
    **{profile: _stationary(profile) for profile in ("auto", *PROFILES)},
    "matern": matern.matern,
    "rational_quadratic": rational.rational_quadratic,
    "periodic": periodic.periodic,
    "rotated": rotated.rotated,
    "varying_amplitude": amplitude.varying_amplitude,
    "varying_length": gibbs.varying_length,
    "varying": gibbs.varying,
    "deep": deep.deep,
}
