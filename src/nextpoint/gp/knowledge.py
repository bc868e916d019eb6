"""What a scientist has declared of one output, as pieces that compose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from nextpoint.gp.arrays import Array
from nextpoint.gp.data import Data
from nextpoint.gp.model import Model
from nextpoint.gp.training.fitting import Fit
from nextpoint.gp.warps import Warp

# Takes the data, an earlier fit if there is one, and whether to be quick.
Training = Callable[[Data, Fit | None, bool], Fit]
# Wraps a training: it may change the data and the earlier fit on the way in, and the fit on the
# way out. The earlier fit has been through every stage, so each takes off what it put on.
Stage = Callable[[Training, Data, Fit | None, bool], Fit]
# Turns an untrained model into one that knows more. The first is given plain length scales.
Declaration = Callable[[Model, Data], Model]


@dataclass(frozen=True)
class Knowledge:
    """Every piece can be pickled.

    Attributes:
        profiles: The kernels to choose from; see PROFILES. None leaves that to the strategy.
        warp: Makes the warp from the values. None leaves that to the strategy.
        stages: The innermost first.
        is_plain: Whether a map may be blended with local models, which know none of this.
        takes_all_rows: Whether a stage makes the model fit for any number of rows.
    """

    profiles: Sequence[str] | None = None
    warp: Callable[[Array], Warp] | None = None
    declarations: tuple[Declaration, ...] = ()
    stages: tuple[Stage, ...] = ()
    is_plain: bool = True
    takes_all_rows: bool = False

    def declaring(self, declaration: Declaration) -> "Knowledge":
        return replace(self, declarations=(*self.declarations, declaration), is_plain=False)

    def staged(self, stage: Stage) -> "Knowledge":
        return replace(self, stages=(*self.stages, stage))

    def declared(self, data: Data, model: Model) -> Model:
        for declaration in self.declarations:
            model = declaration(model, data)
        return model

    def train(self, training: Training, data: Data, previous: Fit | None, quick: bool) -> Fit:
        for stage in self.stages:
            training = partial(stage, training)
        return training(data, previous, quick)
