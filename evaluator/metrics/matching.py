"""One-to-one matchings of the highest total score.

A candidate that outscores the best rival in its row and the best in its column together is in
every optimal matching, so a kernel settles nearly all of them. Another solves the rest.
Only a tie needs SciPy, which is slow to import: it must fall as it does in TrackEval.
"""

from collections.abc import Callable

import numpy as np

from evaluator.geometry.overlaps import Overlaps
from evaluator.support.arrays import Array
from evaluator.support.jit import kernel

Shape = tuple[int, ...]

OPEN, MATCHED, OUT = 0, 1, 2
MARGIN = 1e-9  # far above rounding error, so whatever is near a tie goes to SciPy
ROUNDS = 8
MOST_IN_FRAME, MOST_IN_ALL = 200, 2000  # open candidates for the kernel, whose table is dense


def match_frames(
    overlaps: Overlaps, scores: Array, continuity_bonus: float = 0.0,
    exact_scores: Callable[[], Array] | None = None,
) -> Array:  # fmt: skip
    """Marks the matched pairs. A pair whose score is 0 is no candidate.

    A pair gains `continuity_bonus` when its two tracks were matched in the step before.
    `exact_scores` gives them to the last bit, which only a tie needs.
    """
    steps, rows, columns = overlaps.steps, overlaps.truth_masks, overlaps.predicted_masks
    scores = scores.copy()
    states = np.zeros(len(scores), np.int8)
    last_matched = np.full(len(overlaps.link_truths), -2)
    row_best = np.empty((overlaps.truth_count, 2))
    column_best = np.empty((overlaps.predicted_count, 2))
    step = -1
    while True:
        step = _settle_steps(
            steps, step + 1, rows, columns, scores, states, row_best, column_best,
            overlaps.links, last_matched, continuity_bonus,
        )  # fmt: skip
        if step == len(steps):
            return np.equal(states, MATCHED)
        if exact_scores:
            return match_frames(overlaps, exact_scores(), continuity_bonus)
        row, row_end, column, column_end, begin, end = steps[step].tolist()
        states[begin:end] = _solve_frame(
            (row_end - row, column_end - column),
            rows[begin:end] - row,
            columns[begin:end] - column,
            scores[begin:end],
        )


def match_table(table: Array) -> dict[int, int]:
    """The row of each column, where their score is above 0."""
    rows, columns = (np.ascontiguousarray(one) for one in table.nonzero())
    candidates = rows, columns, table[rows, columns]
    states, is_solved = _try_kernels(*candidates, table.shape, refuses_ties=True)
    matched = (states if is_solved else _solve_frame(table.shape, *candidates)) == MATCHED
    return dict(zip(columns[matched].tolist(), rows[matched].tolist(), strict=True))


def best_total(rows: Array, columns: Array, scores: Array, shape: Shape) -> int:
    """The total of the best matching in a sparse table of whole scores."""
    states, is_solved = _try_kernels(rows, columns, scores.astype(float), shape, refuses_ties=False)
    if is_solved:
        return int(scores[states == MATCHED].sum())
    left = states == OPEN
    return int(scores[states == MATCHED].sum()) + _solve_sparse(
        rows[left], columns[left], scores[left]
    )


def _try_kernels(
    rows: Array, columns: Array, scores: Array, shape: Shape, *, refuses_ties: bool
) -> tuple[Array, bool]:
    states = np.zeros(len(scores), np.int8)
    row_best, column_best = (np.empty((size, 2)) for size in shape)
    candidates = rows, columns, scores, states, row_best, column_best
    return states, _settle(*candidates) or _finish(*candidates, MOST_IN_ALL, refuses_ties)


def _solve_frame(shape: Shape, rows: Array, columns: Array, scores: Array) -> Array:
    """Ties fall as in TrackEval only if SciPy sees the same matrix: the whole frame's."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and often not needed

    matrix = np.zeros(shape)
    matrix[rows, columns] = scores
    chosen_rows, chosen_columns = linear_sum_assignment(-matrix)
    partners = np.full(shape[0], -1)
    partners[chosen_rows] = chosen_columns
    return np.where((partners[rows] == columns) & (scores > 0), MATCHED, OUT)


def _solve_sparse(rows: Array, columns: Array, scores: Array) -> int:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # Every row must be matched, so each gets a column of its own that stands for "unmatched".
    # Zero would mean "no edge", so all weights are raised by 1.
    rows = np.unique(rows, return_inverse=True)[1]
    every_row = np.arange(rows.max() + 1)
    weights = np.concatenate([scores + 1.0, np.ones(len(every_row))])
    rows = np.concatenate([rows, every_row], dtype=np.int32)
    columns = np.concatenate([columns, columns.max() + 1 + every_row], dtype=np.int32)
    graph = csr_array((weights, (rows, columns)))
    chosen = min_weight_full_bipartite_matching(graph, maximize=True)
    return int(graph[chosen].sum()) - len(every_row)


@kernel
def _settle_steps(
    steps: Array, first_step: int, rows: Array, columns: Array, scores: Array, states: Array,
    row_best: Array, column_best: Array, links: Array, last_matched: Array, bonus: float,
) -> int:  # fmt: skip
    """Settles step after step, and returns the first that needs SciPy."""
    for step in range(first_step, len(steps)):
        begin, end = steps[step, 4], steps[step, 5]
        if bonus and step:
            for pair in range(steps[step - 1, 4], begin):
                if states[pair] == MATCHED:
                    last_matched[links[pair]] = step - 1
            for pair in range(begin, end):
                if scores[pair] > 0 and last_matched[links[pair]] == step - 1:
                    scores[pair] += bonus
        own = rows[begin:end], columns[begin:end], scores[begin:end], states[begin:end]
        if not (
            _settle(*own, row_best, column_best)
            or _finish(*own, row_best, column_best, MOST_IN_FRAME, True)
        ):
            return step
    return len(steps)


@kernel
def _settle(
    rows: Array, columns: Array, scores: Array, states: Array, row_best: Array, column_best: Array
) -> bool:
    """Returns whether no candidate is left open.

    `row_best` and `column_best` are working space for the two best scores of each line. A line
    that has its match holds -1.
    """
    for pair in range(len(scores)):
        states[pair] = OPEN if scores[pair] > 0 else OUT
    for _ in range(ROUNDS):
        for pair in range(len(scores)):
            row, column = rows[pair], columns[pair]
            row_best[row, 0] = row_best[row, 1] = 0
            column_best[column, 0] = column_best[column, 1] = 0
        for pair in range(len(scores)):
            if states[pair] == OPEN:
                row, column, score = rows[pair], columns[pair], scores[pair]
                row_best[row, 1] = max(row_best[row, 1], min(row_best[row, 0], score))
                row_best[row, 0] = max(row_best[row, 0], score)
                column_best[column, 1] = max(
                    column_best[column, 1], min(column_best[column, 0], score)
                )
                column_best[column, 0] = max(column_best[column, 0], score)
        for pair in range(len(scores)):
            row, column, score = rows[pair], columns[pair], scores[pair]
            leads = row_best[row, 0] == score and column_best[column, 0] == score
            rivals = row_best[row, 1] + column_best[column, 1]
            if states[pair] == OPEN and leads and (rivals == 0 or score > rivals + MARGIN):
                states[pair] = MATCHED
                row_best[row, 0] = column_best[column, 0] = -1
        settled = True
        for pair in range(len(scores)):
            if states[pair] == OPEN:
                if row_best[rows[pair], 0] < 0 or column_best[columns[pair], 0] < 0:
                    states[pair] = OUT
                else:
                    settled = False
        if settled:
            return True
    return False


@kernel
def _finish(
    rows: Array, columns: Array, scores: Array, states: Array,
    row_places: Array, column_places: Array, most: int, refuses_ties: bool,
) -> bool:  # fmt: skip
    """Decides the open candidates, and returns whether it could. The places are working space."""
    count = height = width = 0
    for pair in range(len(scores)):
        row_places[rows[pair], 0] = column_places[columns[pair], 0] = -1
    for pair in range(len(scores)):
        if states[pair] == OPEN:
            count += 1
            if row_places[rows[pair], 0] < 0:
                row_places[rows[pair], 0], height = height, height + 1
            if column_places[columns[pair], 0] < 0:
                column_places[columns[pair], 0], width = width, width + 1
    if count > most:
        return False
    table = np.zeros((height, max(height, width)))
    for pair in range(len(scores)):
        if states[pair] == OPEN:
            row, column = int(row_places[rows[pair], 0]), int(column_places[columns[pair], 0])
            table[row, column] = scores[pair]
    total, owners = _assign(table)
    for column, row in enumerate(owners):
        # Any other matching lacks one of these pairs.
        if refuses_ties and row >= 0 and table[row, column]:
            score, table[row, column] = table[row, column], 0
            if _assign(table)[0] > total - MARGIN:
                return False
            table[row, column] = score
    for pair in range(len(scores)):
        if states[pair] == OPEN:
            owner = owners[int(column_places[columns[pair], 0])]
            states[pair] = MATCHED if owner == row_places[rows[pair], 0] else OUT
    return True


@kernel
def _assign(table: Array) -> tuple[float, Array]:
    """The highest total, and each column's row or -1, by the Hungarian method.

    Row by row, it finds the cheapest chain of moves that ends in a free column.
    """
    height, width = table.shape
    owners, before = np.full(width, -1), np.full(width, -1)
    profits, prices = np.zeros(height), np.zeros(width)
    for new in range(height):
        costs, is_reached = np.full(width, np.inf), np.zeros(width, np.bool_)
        row, column, cost = new, -1, 0.0
        while row >= 0:
            nearest = -1
            for other in range(width):
                if not is_reached[other]:
                    through = cost + profits[row] + prices[other] - table[row, other]
                    if through < costs[other]:
                        costs[other], before[other] = through, column
                    if nearest < 0 or costs[other] < costs[nearest]:
                        nearest = other
            row, column, cost, is_reached[nearest] = owners[nearest], nearest, costs[nearest], True
        profits[new] -= cost
        for other in range(width):
            if is_reached[other] and other != column:
                prices[other] += cost - costs[other]
                profits[owners[other]] -= cost - costs[other]
        while column >= 0:
            owners[column] = owners[before[column]] if before[column] >= 0 else new
            column = before[column]
    total = 0.0
    for column in range(width):
        total += table[owners[column], column] if owners[column] >= 0 else 0.0
    return total, owners
