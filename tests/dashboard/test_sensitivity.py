from playwright.sync_api import expect
from scipy.stats import qmc


def test_a_press_shows_the_sobol_indices(watch, lab):
    made, points = lab(), qmc.Sobol(2, rng=0).random(16)
    made.load(points, points @ [1, 2], std=0.001)
    card = watch(made).get_by_role("region", name="Sensitivity")
    card.get_by_role("button", name="Compute").click()
    expect(card.locator(".indices .name")).to_have_text(["y", "x"])
    expect(card.locator(".indices .value").first).to_contain_text("0.80 (")
    expect(card).to_contain_text("From 16 measurements")
