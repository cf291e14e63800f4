"""Tables 3 to 5 of the N-MuPeTS paper, for any annotated sequences, as Markdown."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise

from recordings.labelling.scenarios import Sequence, is_colour

# Too short to time.
COUNTED = (
    "OCCLUSION", "EXERCISING", "KNEELING", "STOOPED", "WAVING", "CROSSING", "MEET", "SIDEBYSIDE",
)  # fmt: skip


def tables(sequences: list[Sequence], counted: Collection[str] = COUNTED) -> Iterator[str]:
    """Markdown tables, up to three for each quality class."""
    for quality in sorted({one.quality for one in sequences}):
        own = [one for one in sequences if one.quality == quality]
        seconds: dict[frozenset[str], float] = defaultdict(float)
        for words, duration in (piece for one in own for piece in _pieces(one)):
            seconds[words] += duration
        occurs_in = Counter(word for one in own for word in one.annotations)
        colours = list(filter(is_colour, occurs_in))
        yield _table(
            f"Quality {quality}: seconds by combination of colours",
            [*colours, "This combination", "This many people"],
            _combinations(seconds, colours),
        )
        timed = {
            word: sum(time for words, time in seconds.items() if word in words)
            for word in sorted(occurs_in, key=lambda word: not is_colour(word))
            if word not in counted
        }
        yield _table(
            f"Quality {quality}: seconds by annotation",
            ["Annotation", "Sequences", "Mean", "In all"],
            ([w, occurs_in[w], f"{t / occurs_in[w]:.1f}", f"{t:.1f}"] for w, t in timed.items()),
        )
        spans = {line: span for one in own for line, span in one.spans.items()}
        marked = Counter(word for span in spans.values() for word in span.words)
        if rows := [[word, marked[word]] for word in counted if marked[word]]:
            yield _table(f"Quality {quality}: occurrences", ["Annotation", "Occurrences"], rows)


def _pieces(sequence: Sequence) -> Iterator[tuple[frozenset[str], float]]:
    """The annotations and the duration of each stretch in which they do not change."""
    spans = sequence.spans.values()
    edges = {time for span in spans for time in (span.start, span.end)}
    for start, end in pairwise(sorted(t for t in edges if sequence.start <= t <= sequence.end)):
        active = (span for span in spans if span.start <= start < span.end)
        yield frozenset(word for span in active for word in span.words), end - start


def _combinations(
    seconds: dict[frozenset[str], float], colours: list[str]
) -> Iterator[list[object]]:
    totals: dict[tuple[bool, ...], float] = defaultdict(float)
    for words, time in seconds.items():
        totals[tuple(colour in words for colour in colours)] += time
    for people in sorted(set(map(sum, totals))):
        group = sorted((one for one in totals if sum(one) == people), reverse=True)
        for present in group:
            together = f"{sum(map(totals.__getitem__, group)):.1f}" if present is group[0] else ""
            yield [*("•" * mark for mark in present), f"{totals[present]:.1f}", together]


def _table(title: str, header: list[str], rows: Iterable[list[object]]) -> str:
    lines: list[Iterable[object]] = [header, ["---"] * len(header), *rows]
    return "\n".join([f"{title}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines), ""])
