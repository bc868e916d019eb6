import pytest
from scipy.stats import qmc


@pytest.fixture
def slope(lab):
    made, points = lab(goal="maximize"), qmc.Sobol(2, rng=0).random(16)
    made.load(points, points @ [2, 1], std=0.001)
    return made


def test_each_study_is_a_command(cli, slope, tmp_path):
    (tmp_path / "small.yaml").write_text("samples: 1024\ninputs: {y: {type: fixed, value: 0.5}}")
    (tmp_path / "seen.txt").write_text("\n".join(str(1.3 + 0.004 * i) for i in range(101)))
    small = "--file", "small.yaml"

    found = cli.json("propagate", slope, "x=normal:0.5,0.1", *small)["outputs"]["out"]
    assert (found["mean"], found["std"]) == pytest.approx((1.5, 0.2), rel=0.02)
    heading, _, x, _ = cli("invert", slope, "out=@seen.txt", *small).stdout.splitlines()
    assert heading.startswith("diagnostic")
    assert float(x.split()[1]) == pytest.approx(0.5, abs=0.01)
    heading, _, row = cli("match", slope, "out=1,0.1", "--fix", "y=0.5").stdout.splitlines()
    assert heading == "1 solution, with the tolerances out=0.1"
    assert float(row.split()[0]) == pytest.approx(0.25, abs=0.01)
    robust = cli("tolerance", slope, "x=10%", "--worst")
    assert robust.stdout.splitlines()[1].split()[:3] == ["best", "1", "1"]
    assert "past the bounds" in robust.stderr

    study = cli("sobol", slope, "--detach", *small).stdout.strip()
    name, first_order, *_ = cli("studies", slope, study).stdout.splitlines()[1].split()
    assert (name, float(first_order)) == ("x", pytest.approx(1, abs=0.02))
    assert cli("studies", slope).stdout.splitlines()[1].split()[:3] == [study, "sobol", "done"]


def test_a_mistyped_distribution_shows_the_forms(cli, slope):
    assert "normal:MEAN,STD" in cli.error("propagate", slope, "x=gauss:0,1", code=2)
    assert "needs 2 number" in cli.error("sobol", slope, "x=normal:1", code=2)
