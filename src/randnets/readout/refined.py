"""Ridge by the normal equations, with their lost digits won back by a second look at the rows."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from randnets._arrays import matmul, sum_of_squares
from randnets.readout.fit import (
    Readout,
    check_problem,
    fit_blocks,
    readout_of,
    solve,
    solve_squared,
)
from randnets.readout.spectrum import Alpha
from randnets.readout.summary import Block, FactorSummary, GramSummary

# Beyond this ratio of energy to penalty, rounding in the Gram matrix rivals the penalty.
_REFINABLE_CONDITION = 1e14
# A correction of relative size d leaves an error of about d².
_LARGEST_CORRECTION = 1e-3


def fit_refined(
    blocks: Callable[[], Iterable[Block]],
    shape: tuple[int, int],
    alpha: Alpha,
    fit_intercept: bool = True,
) -> Readout:
    """As :func:`fit_blocks`, but with a small penalty it tries one refinement before a QR factor.

    That is several times faster on reservoir states. ``blocks`` may be called three times.
    """
    check_problem(shape, alpha)
    if isinstance(alpha, str) or alpha == 0 or shape[0] <= shape[1]:
        return fit_blocks(blocks, shape, alpha, fit_intercept)
    summary = GramSummary.of(blocks(), fit_intercept)
    readout = solve_squared(summary, alpha)
    if readout is None and summary.energy < alpha * _REFINABLE_CONDITION:
        readout = _refined(summary, blocks(), alpha)
    return readout or solve(FactorSummary.of(blocks(), fit_intercept), alpha)


def _refined(summary: GramSummary, blocks: Iterable[Block], alpha: float) -> Readout | None:
    factor = cho_factor(summary.gram + alpha * np.eye(len(summary.gram)), check_finite=False)
    coef, totals = cho_solve(factor, summary.cross), summary.totals

    rough, slope = readout_of(summary, coef, alpha), -alpha * coef
    for features, targets, weight in blocks:
        errors = (targets - rough(features)) * (1.0 if weight is None else weight[:, None])
        slope += matmul(features.T, errors) - np.outer(totals.feature_mean, errors.sum(axis=0))
    correction = cho_solve(factor, slope)
    is_small = sum_of_squares(correction) <= _LARGEST_CORRECTION**2 * sum_of_squares(coef)
    return readout_of(summary, coef + correction, alpha) if is_small else None
