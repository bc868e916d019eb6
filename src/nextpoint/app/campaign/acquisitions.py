"""The acquisitions that a campaign can name. Each is a function in `nextpoint.gp.search.scores`."""

import math
from typing import NamedTuple

_ANY = ("map", "maximize", "minimize", "target", "level")
_SEARCH = ("maximize", "minimize")
_SOUGHT = (*_SEARCH, "target")
_VALUE = ("target", "level")


class Acquisition(NamedTuple):
    """Where to find one, and what it is for.

    Attributes:
        score: Its module and function.
        goals: Those that it can serve.
        options: The fields of `strategy` that it takes as keyword arguments.
        joint: Its Monte-Carlo form for batches, if it has one.
        objectives: The fewest and the most optimised outputs that it can weigh.
    """

    score: str
    goals: tuple[str, ...]
    options: tuple[str, ...] = ()
    joint: str | None = None
    objectives: tuple[int, float] = (0, 1)


# What is assumed of a site's own.
SITE = Acquisition("", _ANY)

ACQUISITIONS = {
    "variance": Acquisition("uncertainty:variance", _ANY),
    "integrated_variance": Acquisition("uncertainty:integrated_variance", _ANY),
    "gradient": Acquisition("uncertainty:gradient", _ANY),
    "relative_entropy": Acquisition("information:relative_entropy", _ANY),
    "total_correlation": Acquisition("information:total_correlation", _ANY),
    "level_set": Acquisition("contours:level_set", _VALUE),
    "target_probability": Acquisition("contours:target_probability", _VALUE, ("tolerance",)),
    "ei": Acquisition("improvement:expected", _SOUGHT, joint="joint:improvement"),
    "noisy_ei": Acquisition("joint:noisy_improvement", _SEARCH, joint="joint:noisy_improvement"),
    "pi": Acquisition("improvement:probable", _SEARCH, joint="joint:probability"),
    "ucb": Acquisition("bounds:confidence", _SEARCH, ("kappa",), "joint:confidence"),
    "lcb": Acquisition("bounds:confidence", ("minimize",), ("kappa",), "joint:confidence"),
    "maximum": Acquisition("bounds:mean", ("maximize",), joint="joint:regret"),
    "minimum": Acquisition("bounds:mean", ("minimize",), joint="joint:regret"),
    "ehvi": Acquisition("hypervolume:improvement", _SOUGHT, objectives=(2, 3)),
    "srmo": Acquisition("scalarised:three_models", _SOUGHT, objectives=(2, math.inf)),
    "thompson": Acquisition("sampling:thompson", _SOUGHT),
    "max_value_entropy": Acquisition("sampling:max_value_entropy", _SEARCH),
    "entropy_search": Acquisition(
        "lookahead:entropy_search", _SEARCH, joint="lookahead:joint_entropy_search"
    ),
    "knowledge_gradient": Acquisition(
        "lookahead:knowledge_gradient", _SEARCH, joint="lookahead:joint_knowledge_gradient"
    ),
}
