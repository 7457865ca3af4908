"""Cross-validation over nested widths and penalties, from one summary of each fold."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from randnets._arrays import Array, matmul, require_memory, sum_of_squares
from randnets._lanes import for_each
from randnets.readout.blocks import Block, LazyBlock, lazy_blocks
from randnets.readout.cholesky import penalised_cholesky, substitute
from randnets.readout.fit import solve
from randnets.readout.spectrum import GRAM_CONDITION_LIMIT
from randnets.readout.summary import FactorSummary, GramSummary, Summary, merge

Split = tuple[Array, Array]
Score = Callable[[Array, Array, Array | None], Array]
# Past this many folds, holding and merging a summary of each costs more than it saves.
_MOST_SHARED_FOLDS = 20


def cross_validate(
    data: Block,
    splits: Sequence[Split],
    widths: Sequence[int],
    alphas: Sequence[float],
    fit_intercept: bool,
    score: Score,
) -> tuple[Array, Summary]:
    """Scores of shape (widths, alphas, splits) for H's leading columns, and all rows' summary.

    ``score(targets, outputs, weight)`` rates outputs of shape (rows, widths, outputs).
    """
    n_features = data.features.shape[1]
    n_summaries = min(len(splits), _MOST_SHARED_FOLDS) + 4
    require_memory(n_summaries * n_features**2, f"A search over {n_features:,} features")
    heaviest = 1.0 if data.weight is None else data.weight.max()
    is_safe = heaviest * sum_of_squares(data.features) < min(alphas) * GRAM_CONDITION_LIMIT
    summarise = partial((GramSummary if is_safe else FactorSummary).of, fit_intercept=fit_intercept)
    shares_folds = _is_partition(splits, data)
    parts = [summarise(_blocks(data, test)) for _, test in splits if shares_folds]
    whole = merge(*parts) if parts else summarise(_blocks(data, np.arange(len(data.features))))
    scores = np.empty((len(widths), len(alphas), len(splits)))
    for fold, (train, test) in enumerate(splits):
        others = parts[:fold] + parts[fold + 1 :]
        summary = merge(*others) if others else summarise(_blocks(data, train))
        scores[:, :, fold] = _fold_scores(summary, data.rows(test), widths, alphas, score)
    return scores, whole


def _blocks(data: Block, rows: Array) -> Iterator[LazyBlock]:
    return lazy_blocks(lambda part: data.rows(rows[part]), (len(rows), data.shape[1]))


def _is_partition(splits: Sequence[Split], data: Block) -> bool:
    """Whether each row is tested once and trains in every other fold, and each fold has weight."""
    everything = np.arange(len(data.features))
    groups = [[test for _, test in splits], *splits]
    return (
        len(splits) <= _MOST_SHARED_FOLDS
        and all(np.array_equal(np.sort(np.concatenate(group)), everything) for group in groups)
        and (data.weight is None or all(data.weight[test].any() for _, test in splits))
    )


def _fold_scores(
    summary: Summary, tested: Block, widths: Sequence[int], alphas: Sequence[float], score: Score
) -> Array:
    """The scores of shape (widths, alphas) that the summarised rows earn on the tested ones."""
    squared, totals, (features, targets, weight) = summary.as_gram(), summary.totals, tested
    n_features, n_outputs = squared.cross.shape
    is_used = (np.arange(n_features)[:, None] < np.asarray(widths))[:, :, None]
    features -= totals.feature_mean
    scores = np.empty((len(widths), len(alphas)))

    def coefficients(alpha: float) -> Array:
        """β of shape (features, widths, outputs), with zeros past each width."""
        is_safe = squared.energy < alpha * GRAM_CONDITION_LIMIT
        factor = penalised_cholesky(squared.gram.copy(order="F"), alpha) if is_safe else None
        if factor is not None:
            # The Cholesky factor of a leading block is the leading block of the factor.
            half = substitute(factor, squared.cross, transposed=True)
            return substitute(factor, (is_used * half[:, None]).reshape(n_features, -1))
        coef = np.zeros((n_features, len(widths), n_outputs))
        for index, width in enumerate(widths):
            coef[:width, index] = solve(summary.columns(np.arange(width)), alpha).coef
        return coef

    def rate(index: int) -> None:
        outputs = matmul(features, coefficients(alphas[index]).reshape(n_features, -1))
        outputs = outputs.reshape(len(features), len(widths), n_outputs) + totals.target_mean
        scores[:, index] = score(targets, outputs, weight)

    held = n_features**2 + 3 * len(features) * len(widths) * n_outputs
    for_each(rate, range(len(alphas)), floats_held=held)
    return scores
