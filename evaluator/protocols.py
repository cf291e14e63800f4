"""Protocols: what a benchmark reads, filters and computes, and what it ranks by."""

from dataclasses import dataclass, replace

from evaluator.errors import InvalidInput, listed, shown

Names = tuple[str, ...]


@dataclass(frozen=True)
class Columns:
    """The metrics that tables show. Those that are left empty follow from the others."""

    headline: Names  # the first ranks
    others: Names = ()  # further rates of a leaderboard
    printed: Names = ()  # by the command
    detailed: Names = ()  # on a submission's page
    chart: tuple[str, str, str] | None = None  # a title, and the metrics across and up

    @property
    def ranked_by(self) -> str:
        return self.headline[0]

    @property
    def main(self) -> Names:
        return self.headline + self.others

    def led_by(self, name: str) -> Columns:
        """The same with this metric first, so that it ranks."""
        headline = tuple(dict.fromkeys([name, *self.headline]))
        others = tuple(one for one in self.others if one != name)
        detailed = tuple(dict.fromkeys([name, *self.detailed])) if self.detailed else ()
        return replace(self, headline=headline, others=others, detailed=detailed)


_HEADLINE, _PARTS, _ERRORS = (
    ("HOTA", "MOTA", "IDF1"),
    ("DetA", "AssA", "LocA"),
    ("IDSW", "CLR_FN", "CLR_FP"),
)
TRACKING = Columns(
    _HEADLINE,
    _PARTS,
    printed=("HOTA", *_PARTS, "MOTA", "IDF1", *_ERRORS),
    detailed=(*_HEADLINE, *_PARTS, "DetRe", "DetPr", "AssRe", "AssPr", *_ERRORS),
    chart=("Detection against association", "DetA", "AssA"),
)
VIDEO_AP = Columns(("AP", "AP50", "AP75"), ("AR1", "AR10"))
J_AND_F = Columns(("J&F", "J", "F"), ("J-Recall", "F-Recall", "J-Decay", "F-Decay"))


@dataclass(frozen=True)
class Protocol:
    name: str
    revision: int  # rises whenever one of its scores can change
    formats: Names = ("json", "mots", "png")
    families: Names = ("hota", "clear", "identity")
    columns: Columns = TRACKING
    empty_masks_count: bool = False  # a mask with no pixels is an object
    runs_as_rectangles: bool = False
    unscored_last_frames: int = 0
    exclusive_masks: bool = False  # no two masks of a frame may overlap
    ignore_regions: bool = False
    per_event: bool = False
    whole_tracks: bool = False  # tracks are matched as wholes, in the order of their scores
    gives_first_masks: bool = False  # so a predicted id is the true one
    highest_id: int | None = None
    removes_void: bool = False
    on_boxes: bool = False
    distractors: tuple[int, ...] = ()  # classes whose boxes take a prediction out of the count

    @property
    def is_tracking(self) -> bool:
        """Whether it has HOTA, CLEAR and Identity."""
        return {*self.families} >= {*Protocol.families}

    @property
    def by_object(self) -> bool:
        """Whether it scores each object over time, and takes the mean."""
        return self.columns == J_AND_F

    @property
    def has_cross_check(self) -> bool:
        return self.is_tracking or self.whole_tracks

    @property
    def has_diagnosis(self) -> bool:
        return self.has_cross_check or self.by_object


_MOT = Protocol(
    "mot", 1, ("mot",), empty_masks_count=True, on_boxes=True, distractors=(2, 7, 8, 12)
)
PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("standard", 2),
        Protocol(
            "mousesis-2025",
            2,
            formats=("json", "mots"),
            empty_masks_count=True,
            runs_as_rectangles=True,
            unscored_last_frames=1,
        ),
        Protocol("mots", 2, exclusive_masks=True, ignore_regions=True),
        Protocol("events", 1, formats=("events",), per_event=True),
        Protocol("youtube-vis", 1, ("json",), ("ap",), VIDEO_AP, whole_tracks=True),
        Protocol(
            "davis",
            1,
            ("png",),
            ("jf",),
            J_AND_F,
            exclusive_masks=True,
            unscored_last_frames=1,
            gives_first_masks=True,
        ),
        Protocol(
            "davis-unsupervised",
            1,
            ("png",),
            ("jf_matched",),
            J_AND_F,
            exclusive_masks=True,
            highest_id=20,
            removes_void=True,
        ),
        _MOT,
        replace(_MOT, name="mot20", distractors=(*_MOT.distractors, 6)),
    )
}


def protocol_named(name: str, file_format: str) -> Protocol:
    fitting = [one.name for one in PROTOCOLS.values() if file_format in one.formats]
    if name not in fitting:
        cause = "This ground truth cannot be scored by" if name in PROTOCOLS else "Unknown protocol"
        raise InvalidInput(f"{cause} {shown(name)}. Use one of: {listed(fitting)}.")
    return PROTOCOLS[name]
