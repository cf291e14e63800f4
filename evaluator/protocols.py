"""Protocols: the rules, beyond the metrics themselves, that a benchmark scores by."""

from dataclasses import dataclass

from evaluator.errors import InvalidInput, listed, shown


@dataclass(frozen=True)
class Protocol:
    name: str
    revision: int  # rises whenever one of its scores can change
    empty_masks_count: bool = False  # a mask with no pixels is an object
    runs_as_rectangles: bool = False
    unscored_last_frames: int = 0
    exclusive_masks: bool = False  # no two masks of a frame may overlap
    ignore_regions: bool = False
    per_event: bool = False


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("standard", 2),
        Protocol(
            "mousesis-2025",
            2,
            empty_masks_count=True,
            runs_as_rectangles=True,
            unscored_last_frames=1,
        ),
        Protocol("mots", 2, exclusive_masks=True, ignore_regions=True),
        Protocol("events", 1, per_event=True),
    )
}


def protocol_named(name: str, file_format: str) -> Protocol:
    fitting = [one.name for one in PROTOCOLS.values() if one.per_event == (file_format == "events")]
    if name not in fitting:
        cause = "This ground truth cannot be scored by" if name in PROTOCOLS else "Unknown protocol"
        raise InvalidInput(f"{cause} {shown(name)}. Use one of: {listed(fitting)}.")
    return PROTOCOLS[name]
