"""Where a training runs."""

from functools import partial

from nextpoint.app.campaign.outputs import Output
from nextpoint.app.planning.encoding import Encoding
from nextpoint.gp.data import Data
from nextpoint.gp.knowledge import Knowledge, Training
from nextpoint.gp.spreading import elsewhere
from nextpoint.gp.training.fitting import Fit


def added_to(knowledge: Knowledge, encoding: Encoding, output: Output) -> Knowledge:
    """gp2Scale stays here, from where it spreads its blocks."""
    is_sparse = encoding.definition.model.inference == "gp2scale"
    return knowledge if is_sparse else knowledge.staged(_handed_over)


def _handed_over(training: Training, data: Data, previous: Fit | None, quick: bool) -> Fit:
    """An instrument may be waiting for a quick one, so that never depends on a cluster."""
    job = partial(training, data, previous, quick)
    return job() if quick else elsewhere(job)
