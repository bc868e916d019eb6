"""What this process counts for Prometheus. No label names a campaign, so memory stays flat."""

from prometheus_client import Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_QUICK = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30)
_SLOW = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)

REQUESTS = Histogram(
    "nextpoint_request_seconds",
    "From a request's arrival to the start of its answer.",
    ["route", "status"],
    buckets=_QUICK,
)
WAIT = Histogram(
    "nextpoint_wait_seconds",
    "An instrument's wait for points, without the pauses that it waits through.",
    buckets=_QUICK,
)
PLANNING = Histogram(
    "nextpoint_planning_seconds", "The worker's time for one batch of requests.", buckets=_QUICK
)
TRAINING = Histogram("nextpoint_training_seconds", "The training of one model.", buckets=_SLOW)
LISTENERS = Gauge("nextpoint_listeners", "Event streams that are open.")
