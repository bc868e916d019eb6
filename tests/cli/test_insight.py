import numpy as np
import pytest

from tests.support.api import axis, body


@pytest.fixture
def line(lab):
    made, places = lab([axis("x", 0, 10)]), np.linspace(0, 10, 12)
    made.load(places[:, None], 3 * places, std=0.01)
    return made


def test_compare_lists_kernels_and_a_files_models_with_the_best_first(cli, line, tmp_path):
    (tmp_path / "models.yaml").write_text("plane: {model: {mean: linear}}")

    shown = cli("compare", line, "models.yaml", "--kernel", "matern12", "--folds", 2).stdout

    names = [row.split()[1] for row in shown.splitlines()[1:]]
    assert (sorted(names), names[-1]) == (["current", "matern12", "plane"], "matern12")
    assert "unknown kernel" in cli.error("compare", line, "--kernel", "rfb")


def test_crossing_says_where_and_how_surely(cli, line):
    asked = "crossing", line, "out", "--along", "x", "--threshold", 15

    assert cli.json(*asked)["quantiles"][1] == pytest.approx(5, abs=0.01)
    assert "probability of 0%; x: median later" in cli(*asked, "--until", 2).stdout


def test_predict_adds_a_column_for_each_extra(cli, line):
    extras = "--quantile", 0.9, "--gradients", "--samples", 1

    head, row = cli("predict", line, "x=4", *extras).stdout.splitlines()

    assert head.split() == ["x", "out", "out.std", "out.q0.9", "out.by", "x", "out.draw", "1"]
    assert list(map(float, row.split())) == pytest.approx([4, 12, 0, 12, 3, 12], abs=0.05)


def test_best_and_the_progress_plot_keep_to_requirements(cli, lab):
    cost = {"name": "cost", "goal": "minimize", "require": {"max": 5}}
    made = lab([axis("x")], outputs=[{"name": "gain", "goal": "maximize"}, cost])
    readings = enumerate([(9, 9), (1, 1), (3, 2), (2, 3)])
    exact = {"gain": 0, "cost": 0}
    rows = [
        {"parameters": {"x": i / 3}, "outputs": {"gain": g, "cost": c}, "std": exact}
        for i, (g, c) in readings
    ]
    body(made.post(rows))

    assert [row.split()[0] for row in cli("best", made).stdout.splitlines()[1:]] == ["3", "2"]
    top = next(row for row in cli("plot", made, "progress").stdout.splitlines()[2:] if "o" in row)
    assert "*" not in top
