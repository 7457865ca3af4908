import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from randnets.readout import fit_arrays
from randnets.readout.recursive import RecursiveLeastSquares


def problem(seed, n_rows, n_features=6):
    stream = np.random.default_rng(seed)
    return stream.normal(3, 1, (n_rows, n_features)), stream.normal(50, 1, (n_rows, 2))


@given(st.integers(0, 999), st.integers(2, 40), st.booleans())
def test_without_forgetting_it_is_ridge_after_every_row(seed, n_rows, fit_intercept):
    H, T = problem(seed, n_rows)
    learner, guesses = RecursiveLeastSquares.start(6, 2, 0.3, 1, fit_intercept).learn(H, T)
    assert_allclose(learner.readout(H), fit_arrays(H, T, 0.3, None, fit_intercept)(H))
    assert_allclose(guesses[-1:], fit_arrays(H[:-1], T[:-1], 0.3, None, fit_intercept)(H[-1:]))


@given(st.integers(0, 999), st.integers(2, 60), st.floats(0.7, 0.999))
def test_with_forgetting_it_is_weighted_ridge_over_any_partition(seed, n_rows, forgetting):
    H, T = problem(seed, n_rows)
    learner = RecursiveLeastSquares.start(6, 2, 0.3, forgetting)
    for rows in np.array_split(np.arange(n_rows), 3):
        learner, _ = learner.learn(H[rows], T[rows])
    roots = np.sqrt(forgetting ** ((n_rows - 1 - np.arange(6)) % 6))  # of each penalty's ageing
    expected = fit_arrays(H / roots, T, 0.3, forgetting ** np.arange(n_rows)[::-1])
    assert_allclose(learner.readout(H), expected(H / roots))


def test_it_keeps_its_digits_on_ill_conditioned_features():
    x = np.random.default_rng(0).uniform(0, 1, (500, 1))
    H, T = x ** np.arange(1, 15), np.sin(6 * x)
    learner, _ = RecursiveLeastSquares.start(14, 1, 1e-18).learn(H, T)
    assert_allclose(learner.readout(H), T, atol=1e-7)


def test_a_long_quiet_spell_does_not_wind_it_up():
    H, T = problem(0, 200)
    learner = RecursiveLeastSquares.start(6, 2, 1e-6, 0.9)
    learner, _ = learner.learn(np.ones((50_000, 6)), np.ones((50_000, 2)))
    T = H[:, :2] - H[:, 2:4]
    assert_allclose(learner.learn(H, T)[0].readout(H), T, atol=1e-4)


@pytest.mark.parametrize(
    ("alpha", "forgetting", "cause"), [(0, 1, "alpha"), (1, 1.5, "forgetting"), (1, 0.5, "too few")]
)
def test_bad_settings_are_named(alpha, forgetting, cause):
    with pytest.raises(ValueError, match=cause):
        RecursiveLeastSquares.start(100, 1, alpha, forgetting)
