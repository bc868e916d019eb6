import numpy as np

from tests.support.api import axis, body


def test_trainings_shows_the_optima(cli, lab):
    campaign = lab([axis("x")], model={"training": "hgdl", "training_effort": 0.1})
    name, x = campaign.definition["name"], np.linspace(0, 1, 12)[:, None]
    assert "none has run yet" in cli("trainings", name).stdout
    campaign.load(x, np.sin(6 * x[:, 0]) + 0.1 * np.cos(90 * x[:, 0]))
    body(campaign.post(route="/train", wait=True))
    shown = cli("trainings", name, "--watch").stdout
    assert all(word in shown for word in ("done", "100%", "optimum 1", "length_x"))
    assert "no training is running" in cli("trainings", name, "--cancel").stdout
