"""What every reader produces."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from evaluator.errors import InvalidInput, Problems, listed, shown
from evaluator.formats.files import File, by_sequence, sequence_name
from evaluator.manifest import Manifest, Sequence, id_key
from evaluator.protocols import Protocol
from evaluator.support.parallel import on_threads

BYTES_PER_THREAD = 2**20  # a thread costs more than it saves on less


class Reading(NamedTuple):
    """How tracks are read. The defaults are those for ground truth."""

    spare_frames: int = 0  # a track may lack so many last entries
    skips_empty_masks: bool = False
    limits_runs: bool = False
    min_score: float | None = None
    needs_scores: bool = False
    needs_ids: bool = False
    spares_first_frame: bool = False
    drops_nothing: bool = False  # for converting: it keeps scores, and refuses to ignore anything

    @staticmethod
    def under(rules: Protocol, min_score: float | None = None) -> Reading:
        """How a submission is read."""
        return Reading(
            spare_frames=rules.unscored_last_frames,
            skips_empty_masks=not rules.empty_masks_count,
            limits_runs=True,
            min_score=min_score,
            needs_scores=rules.whole_tracks,
            needs_ids=rules.by_object,
            spares_first_frame=rules.gives_first_masks,
        )

    def ignore(self, what: str, place: str, warnings: Problems, count: int = 1) -> None:
        """Warns that a part of the file is left out, or refuses if nothing may be."""
        if self.drops_nothing:
            raise InvalidInput(f"{place}: converting would lose {what}.")
        warnings.add(place, f"ignored {what}.", count)


@dataclass(frozen=True)
class Contents[Read]:
    """An opened file. Sequences are read one by one, so they share time and not memory."""

    manifest: Manifest
    sequences: Mapping[str, Callable[[], Read]]
    size: int
    warnings: list[str] = field(default_factory=list)

    def map[Result](self, work: Callable[[Sequence, Read], Result]) -> dict[str, Result]:
        """Results by sequence id. The problems of all sequences are raised together."""

        def attempt(sequence: Sequence) -> Result | InvalidInput:
            try:
                return work(sequence, self.sequences[sequence.id]())
            except InvalidInput as error:
                return error.with_traceback(None)

        sequences = list(self.manifest.sequences)
        outcomes = on_threads(attempt, sequences, self.size // BYTES_PER_THREAD)
        Problems.joined(one for one in outcomes if isinstance(one, InvalidInput)).refuse()
        return dict(zip((one.id for one in sequences), cast(list[Result], outcomes), strict=True))


def files_of_sequences(files: list[File], manifest: Manifest) -> tuple[dict[str, File], list[str]]:
    """Each sequence's file, loaded, by the manifest's spelling; and the names of any others."""
    known = manifest.by_key()
    keys = {file: id_key(sequence_name(file.path)) for file in files}
    wanted = by_sequence([file for file in files if keys[file] in known])
    foreign = [sequence_name(file.path) for file in files if keys[file] not in known]
    return {known[keys[file]].id: file.loaded() for file in wanted.values()}, foreign


def coverage_warnings(
    manifest: Manifest, found: set[str], foreign: list[str], drops_nothing: bool = False
) -> list[str]:
    """Compare the sequences of a submission with those that are to be scored."""
    expected = [sequence.id for sequence in manifest.sequences]
    if foreign and not found:
        raise InvalidInput(
            f"The submission has sequences {listed(foreign)}, but those to be scored are "
            f"{listed(expected)}. Is this the wrong split?"
        )
    if foreign and drops_nothing:
        raise InvalidInput(f"Converting would lose sequences with no labels: {listed(foreign)}.")
    warnings = []
    if foreign:
        warnings.append(f"Ignored sequences that are not scored here: {listed(foreign)}.")
    if missing := [name for name in expected if name not in found]:
        warnings.append(
            f"The submission has no tracks for sequence {listed(missing)}. "
            "Every object there counts as missed."
        )
    return warnings


def size_problem(given: tuple[int, int], expected: tuple[int, int]) -> str:
    sizes = f"the mask's size is {shown(list(given))}, but the frames are {list(expected)}"
    if given == expected[::-1]:
        return f"{sizes}. Height and width are swapped: size is [height, width]."
    return f"{sizes} (height, width). Resize masks to the frame before encoding them."
