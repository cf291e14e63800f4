"""The demo's simulated entries: the true masks, with faults added."""

from typing import NamedTuple


class Tracker(NamedTuple):
    jitter: float  # pixels
    miss_rate: float
    switch_rate: float
    false_rate: float


class Entry(NamedTuple):
    team: str
    method: str
    tracker: Tracker
    days_ago: int
    division: str = "events-and-frames"


SAMPLE_TRACKER = Tracker(1.0, 0.04, 0.004, 0.03)
ENTRIES = [
    Entry("Simulated team A", "Steady, first try", Tracker(1.4, 0.05, 0.01, 0.02), 12),
    Entry("Simulated team A", "Steady, tuned", Tracker(0.6, 0.02, 0.002, 0.01), 1),
    Entry("Simulated team B", "Sharp masks, weak identities", Tracker(0.3, 0.02, 0.025, 0.01), 5),
    Entry("Simulated team C", "Rough masks, firm identities", Tracker(1.6, 0.03, 0.0, 0.02), 8),
    Entry("Simulated team D", "Timid detector", Tracker(0.8, 0.35, 0.005, 0.0), 17, "events-only"),
    Entry("Simulated team E", "Chases shadows", Tracker(1.4, 0.08, 0.03, 0.35), 21, "events-only"),
]
