"""Methods of inference: each gives a likelihood with its gradient, and a `Belief`."""
