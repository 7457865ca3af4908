"""Cross-validation over nested widths and penalties, from one summary of each fold."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from scipy.linalg import solve_triangular

from randnets._arrays import Array, matmul, require_memory, sum_of_squares
from randnets.readout.fit import penalised_cholesky, solve
from randnets.readout.spectrum import GRAM_CONDITION_LIMIT
from randnets.readout.summary import Block, FactorSummary, GramSummary, Summary, merge

Split = tuple[Array, Array]
# Past this many folds, holding and merging a summary of each costs more than it saves.
_MOST_SHARED_FOLDS = 20


def cross_validate(
    data: Block,
    splits: Sequence[Split],
    widths: Sequence[int],
    alphas: Sequence[float],
    fit_intercept: bool,
    score: Callable[[Array, Array, Array | None], Array],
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
    if _is_partition(splits, data):
        parts = [summarise([_rows(data, test)]) for _, test in splits]
        whole = merge(*parts)
        trained = (merge(*parts[:fold], *parts[fold + 1 :]) for fold in range(len(parts)))
    else:
        whole = summarise([data])
        trained = (summarise([_rows(data, train)]) for train, _ in splits)
    scores = np.empty((len(widths), len(alphas), len(splits)))
    for fold, (summary, (_, test)) in enumerate(zip(trained, splits, strict=True)):
        features, targets, weight = _rows(data, test)
        features -= summary.totals.feature_mean
        for index, coef in enumerate(_paths(summary, widths, alphas)):
            outputs = matmul(features, coef.reshape(n_features, -1))
            outputs = outputs.reshape(len(test), *coef.shape[1:]) + summary.totals.target_mean
            scores[:, index, fold] = score(targets, outputs, weight)
    return scores, whole


def _rows(data: Block, rows: Array) -> Block:
    weight = None if data.weight is None else data.weight[rows]
    return Block(data.features[rows], data.targets[rows], weight)


def _is_partition(splits: Sequence[Split], data: Block) -> bool:
    """Whether each row is tested once and trains in every other fold, and each fold has weight."""
    everything = np.arange(len(data.features))
    groups = [[test for _, test in splits], *splits]
    return (
        len(splits) <= _MOST_SHARED_FOLDS
        and all(np.array_equal(np.sort(np.concatenate(group)), everything) for group in groups)
        and (data.weight is None or all(data.weight[test].any() for _, test in splits))
    )


def _paths(summary: Summary, widths: Sequence[int], alphas: Sequence[float]) -> Iterator[Array]:
    """For each penalty, β of shape (features, widths, outputs), with zeros past each width."""
    squared = summary.as_gram()
    n_features, n_outputs = squared.cross.shape
    is_used = (np.arange(n_features)[:, None] < np.asarray(widths))[:, :, None]
    for alpha in alphas:
        if squared.energy < alpha * GRAM_CONDITION_LIMIT:
            # The Cholesky factor of a leading block is the leading block of the factor.
            cholesky = penalised_cholesky(squared.gram.copy(order="F"), alpha)
            half = solve_triangular(cholesky, squared.cross, trans="T", check_finite=False)
            cut = (is_used * half[:, None]).reshape(n_features, -1)
            coef = solve_triangular(cholesky, cut, check_finite=False)
            yield coef.reshape(n_features, len(widths), n_outputs)
        else:
            coef = np.zeros((n_features, len(widths), n_outputs))
            for index, width in enumerate(widths):
                coef[:width, index] = solve(summary.columns(np.arange(width)), alpha).coef
            yield coef
