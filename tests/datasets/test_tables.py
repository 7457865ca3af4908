"""The table generators follow their definitions."""

import numpy as np
import pytest

from randnets.datasets import load, make_monks, make_ringnorm


@pytest.mark.parametrize(("problem", "positives"), [(1, 216), (2, 142), (3, 228)])
def test_monks_lists_every_combination_in_order(problem, positives):
    X, y = make_monks(problem)
    positions = np.ravel_multi_index(tuple(X.astype(int).T - 1), (3, 3, 2, 3, 4, 2))
    np.testing.assert_array_equal(positions, np.arange(432))
    assert y.sum() == positives


def test_monk1_is_the_distinct_rows_and_124_of_them_again():
    usual, distinct = load("monk1"), load("monk1_distinct")
    np.testing.assert_array_equal(usual.X[:432], distinct.X)
    assert len(np.unique(usual.X, axis=0)) == 432
    assert len(np.unique(usual.X[432:], axis=0)) == 124
    a1, a2, _, _, a5, _ = usual.X.T  # codes count from 0
    np.testing.assert_array_equal(usual.y, (a1 == a2) | (a5 == 0))


@pytest.mark.parametrize(("label", "mean", "variance"), [(0, 0, 4), (1, 1, 1)])
def test_ringnorm_has_the_stated_moments(label, mean, variance):
    X, y = make_ringnorm(40_000, 4, random_state=0)
    rows = X[y == label]
    assert len(rows) == pytest.approx(20_000, rel=0.02)
    np.testing.assert_allclose(rows.mean(axis=0), mean, atol=0.05)
    np.testing.assert_allclose(np.cov(rows.T) / variance, np.eye(4), atol=0.04)


@pytest.mark.parametrize(
    ("make", "options"), [(make_monks, {"n_repeated": 9}), (make_ringnorm, {"n_samples": 9})]
)
def test_the_seed_decides_the_draw(make, options):
    first, again, other = (make(**options, random_state=seed)[0] for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("make", "parameter", "value"),
    [
        (make_monks, "problem", 4),
        (make_monks, "n_repeated", 433),
        (make_ringnorm, "n_samples", 0),
        (make_ringnorm, "n_features", 0),
    ],
)
def test_a_bad_parameter_is_named(make, parameter, value):
    with pytest.raises(ValueError, match=parameter):
        make(**{parameter: value})
