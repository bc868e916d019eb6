"""Several kernels on a trace that rings at one end and is calm at the other. Needs a server."""

import numpy as np

from nextpoint import Client

KERNELS = [
    {"type": "auto"},
    {"type": "matern", "nu": 4},
    {"type": "rational_quadratic"},
    {"type": "varying_amplitude"},
    {"type": "varying_length"},
    {"type": "deep", "hidden": 6},
]


def trace(t):
    return np.exp(-2 * t) * np.sin(4 / (t + 0.25) ** 1.5)


def run(client):
    times, between, errors = np.linspace(0, 1, 60), np.linspace(0, 1, 301), {}
    values = trace(times) + np.random.default_rng(0).normal(0, 0.02, 60)
    campaign = client.create(
        name="ringing", parameters=[{"name": "t", "min": 0, "max": 1}], outputs=[{"name": "volts"}]
    )
    campaign.tell_many(
        {"parameters": {"t": t}, "outputs": {"volts": y}}
        for t, y in zip(times, values, strict=True)
    )
    for kernel in KERNELS:
        campaign.edit(model={"kernel": kernel, "noise": "constant"})
        campaign.train()
        mean = campaign.predict([{"t": t} for t in between])["volts"]["mean"]
        errors[kernel["type"]] = np.sqrt(np.mean((mean - trace(between)) ** 2))
    return errors


if __name__ == "__main__":
    for name, error in run(Client()).items():
        print(f"RMSE with {name}: {error:.4f}")
