"""How much a gain counts, given that a measurement may fail or break a limit."""

from nextpoint.gp.search.scene import Field, Scene


def feasibility(scene: Scene) -> Field:
    """The chance of neither (Gardner et al. 2014; Gelbart et al. 2014)."""
    return scene.log_feasible
