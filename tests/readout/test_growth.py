"""Growing a read-out equals refitting it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from randnets.readout import GrowingReadout, fit_arrays


def problem(seed, n_rows, n_columns, weighted, collinear=False):
    rng = np.random.default_rng(seed)
    H = rng.normal(size=(n_rows, n_columns)) + rng.normal(size=n_columns)
    if collinear:
        H[:, 0], H[:, -1] = 0.0, 3.0
        H[:, 2::3] = H[:, [n_columns // 2]] - 2 * H[:, [1 % n_columns]]
    weight = np.r_[1.0, 2.0, rng.integers(0, 4, n_rows - 2)] if weighted else None
    return H, rng.normal(size=(n_rows, 2)) + 5, weight


def squared_error(readout, H, T, weight):
    return np.square(readout(H) - T).sum(axis=1) @ (np.ones(len(H)) if weight is None else weight)


@given(
    seed=st.integers(0, 999),
    n_rows=st.integers(2, 40),
    widths=st.lists(st.integers(1, 12), min_size=1, max_size=6),
    alpha=st.sampled_from([0, 1e-3, 2.0]),
    weighted=st.booleans(),
    collinear=st.booleans(),
    fit_intercept=st.booleans(),
)
def test_every_step_equals_a_refit(seed, n_rows, widths, alpha, weighted, collinear, fit_intercept):
    H, T, weight = problem(seed, n_rows, sum(widths), weighted, collinear)
    growing = GrowingReadout(T, alpha, weight, fit_intercept)
    for width, end in zip(widths, np.cumsum(widths), strict=True):
        growing.add(H[:, end - width : end])
        grown, refit = growing.readout(), fit_arrays(H[:, :end], T, alpha, weight, fit_intercept)
        assert grown.alpha == alpha
        assert_allclose(grown.coef, refit.coef, rtol=1e-6, atol=1e-7)
        assert_allclose(grown.intercept, refit.intercept, rtol=1e-6, atol=1e-7)
        error = squared_error(refit, H[:, :end], T, weight)
        assert_allclose(growing.error, error, rtol=1e-6, atol=1e-9)
        assert_allclose(growing.objective, error + alpha * np.square(refit.coef).sum(), atol=1e-7)


def test_collinear_columns_share_their_weight_as_in_numpy():
    H, T, _ = problem(0, 30, 12, weighted=False, collinear=True)
    growing = GrowingReadout(T, 0, fit_intercept=False)
    for column in H.T:
        growing.add(column[:, None])
    assert (growing.n_columns, growing.rank) == (12, np.linalg.matrix_rank(H))
    assert_allclose(growing.readout().coef, np.linalg.pinv(H) @ T, atol=1e-10)
    assert_allclose(growing.rmse, np.sqrt(np.mean((H @ np.linalg.pinv(H) @ T - T) ** 2)))


def test_ill_conditioned_columns_keep_their_digits():
    H = np.vander(np.linspace(0, 1, 200), 12)  # condition number 1e8
    growing = GrowingReadout(H.sum(axis=1, keepdims=True), 0, fit_intercept=False)
    for block in np.split(H, 4, axis=1):
        growing.add(block)
    assert_allclose(growing.readout().coef, 1.0, rtol=1e-6)


@pytest.mark.parametrize("n_rows", [10, 80])
def test_an_automatic_penalty_is_that_of_a_refit(n_rows):
    H, noise, weight = problem(1, n_rows, 15, weighted=True)
    T = H[:, :2] + 0.3 * noise
    growing = GrowingReadout(T, "auto", weight)
    for block in np.split(H, 3, axis=1):
        growing.add(block)
    refit = fit_arrays(H, T, "auto", weight)
    assert_allclose(growing.readout().alpha, refit.alpha, atol=1e-15)
    assert_allclose(growing.readout().coef, refit.coef, atol=1e-9)
    assert_allclose(growing.error, squared_error(refit, H, T, weight), atol=1e-15)


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("alpha", [0, 0.5])
@pytest.mark.parametrize("n_before", [0, 4])
def test_gains_are_what_adding_each_candidate_achieves(n_before, alpha, fit_intercept):
    H, T, weight = problem(2, 30, 8, weighted=True)
    candidates = np.column_stack([H[:, 4:], H[:, 0] - H[:, 1], np.ones(30), np.zeros(30)])

    def grown(*blocks):
        growing = GrowingReadout(T, alpha, weight, fit_intercept)
        for block in blocks:
            if block.size:
                growing.add(block)
        return growing

    before = grown(H[:, :n_before])
    after = [grown(H[:, :n_before], column[:, None]).objective for column in candidates.T]
    assert_allclose(before.gains(candidates), before.objective - np.array(after), atol=1e-9)


def test_without_columns_it_predicts_the_mean():
    growing = GrowingReadout(np.array([[1.0], [3.0]]), 0)
    assert (growing.readout().intercept, growing.error) == ([2.0], 2.0)


@pytest.mark.parametrize(
    ("columns", "message"),
    [(np.ones((4, 1)), "shape"), (np.ones(3), "shape"), (np.full((3, 1), np.nan), "NaN")],
)
def test_bad_columns_are_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        GrowingReadout(np.ones((3, 1)), 0).add(columns)
