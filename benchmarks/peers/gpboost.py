"""GPBoost's Vecchia approximation, set up as for Heaton's case study."""

import gpboost
import numpy as np

from benchmarks.problems import Array


def predict(points: Array, values: Array, wanted: Array) -> tuple[Array, Array]:
    """Train with an exponential kernel and a linear trend. Return the mean and std of readings."""

    def basis(rows: Array) -> Array:
        return np.column_stack([np.ones(len(rows)), rows - points.mean(axis=0)])

    model = gpboost.GPModel(
        gp_coords=points, cov_function="exponential", gp_approx="vecchia", num_neighbors=30
    )
    model.fit(y=values, X=basis(points))
    found = model.predict(gp_coords_pred=wanted, X_pred=basis(wanted), predict_var=True)
    return found["mu"], np.sqrt(found["var"])
