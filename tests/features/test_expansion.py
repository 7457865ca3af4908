import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import eval_sh_legendre, spherical_jn
from sklearn.exceptions import ConvergenceWarning

from randnets import BasisExpansion
from randnets.datasets import make_waveforms
from randnets.features.bases import BASES

every_basis = pytest.mark.parametrize("basis", BASES)


def gauss_rule(grid=(0.0, 1.0)):
    """Nodes and weights that respect the jumps of 64 step functions and the kinks on a grid."""
    edges = np.union1d(grid, np.linspace(0, 1, 65))
    nodes, weights = np.polynomial.legendre.leggauss(24)
    halves = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + halves * (nodes + 1)).ravel(), (halves * weights).ravel()


@every_basis
@pytest.mark.parametrize("n_terms", [1, 2, 13, 64])
def test_orthonormal(basis, n_terms):
    times, dt = gauss_rule()
    functions = BASES[basis](times, n_terms, 0)
    assert_allclose(functions.T * dt @ functions, np.eye(n_terms), atol=1e-11)


def test_the_functions_are_the_textbook_ones():
    t = (np.arange(64) + 0.5) / 64
    walsh = BASES["walsh"](t, 50, 0)
    assert_array_equal(np.count_nonzero(np.diff(walsh, axis=0), axis=0), np.arange(50))
    assert_array_equal(np.abs(walsh), 1)
    assert_array_equal(walsh[0], 1)
    assert_allclose(BASES["haar"](t, 6, 0)[::8, 5], [0, 0, 2, -2, 0, 0, 0, 0])
    assert_allclose(BASES["legendre"](t, 6, 0)[:, 5], 11**0.5 * eval_sh_legendre(5, t))
    assert_allclose(BASES["fourier"](t, 5, 0)[:, 4], 2**0.5 * np.sin(4 * np.pi * t))


@pytest.mark.parametrize(
    ("basis", "expected"),
    [
        ("walsh", [1 / 2, -1 / 4, 0, -1 / 8, 0, 0, 0, -1 / 16]),
        ("haar", [1 / 2, -1 / 4, -(2**-3.5), -(2**-3.5), -1 / 32]),
        ("legendre", [1 / 2, 12**-0.5, 0, 0]),
        ("fourier", [1 / 2, 0, -(2**-0.5) / np.pi, 0, -(8**-0.5) / np.pi]),
    ],
)
@pytest.mark.parametrize("times", [np.linspace(0, 1, 2), np.linspace(0, 1, 37) ** 3])
def test_a_ramp_has_its_closed_form(basis, expected, times):
    expansion = BasisExpansion(basis, len(expected), times=5 + 3 * times)
    assert_allclose(expansion.fit_transform([times])[0], expected, atol=1e-11)


def test_a_smooth_curve_has_its_closed_form():
    wave, degrees = np.cos(3 * np.linspace(-1, 1, 2001)), np.arange(8)
    expected = np.sqrt(2 * degrees + 1) * (1j**degrees).real * spherical_jn(degrees, 3)
    assert_allclose(BasisExpansion("legendre", 8).fit_transform([wave])[0], expected, atol=1e-6)


@every_basis
@given(seed=st.integers(0, 999), n_points=st.integers(2, 50), n_terms=st.integers(1, 40))
def test_coefficients_and_residuals_equal_quadrature(basis, seed, n_points, n_terms):
    stream = np.random.default_rng(seed)
    grid = np.r_[0, np.sort(stream.random(n_points - 2)), 1]
    curve = stream.normal(size=(1, n_points))
    times, dt = gauss_rule(grid)
    dense = np.interp(times, grid, curve[0])
    expansion = BasisExpansion(basis, n_terms, times=grid).fit(curve)
    coefficients = expansion.transform(curve)
    assert_allclose(coefficients[0], dense * dt @ expansion.functions(times), atol=1e-8)
    gap = dense - expansion.reconstruct(coefficients, times)[0, :, 0]
    assert_allclose(expansion.residuals(curve) ** 2, gap**2 @ dt, atol=1e-8)


def test_channels_and_lengths_are_expanded_separately():
    stream = np.random.default_rng(0)
    curves = [stream.normal(size=(length, 3)) for length in (9, 30, 9, 17)]
    expansion = BasisExpansion("walsh", 5)
    alone = [expansion.fit_transform(curve.T).ravel() for curve in curves]
    assert_allclose(expansion.fit_transform(curves), alone)
    assert_allclose(expansion.transform(pd.Series(curves)), alone)
    assert_allclose(expansion.transform(np.array(curves[::2])), alone[::2])
    assert len(expansion.get_feature_names_out()) == 15


def test_each_curve_may_bring_its_own_times():
    stream = np.random.default_rng(0)
    grids = [100 + stream.random(length).cumsum() for length in (5, 12, 12)]
    curves = [np.column_stack([grid, np.sin(grid)]) for grid in grids]
    alone = [BasisExpansion("haar", 6, times=t).fit_transform([np.sin(t)])[0] for t in grids]
    assert_allclose(BasisExpansion("haar", 6, times="first_channel").fit_transform(curves), alone)


@every_basis
@pytest.mark.parametrize("tolerance", [0.1, 0.03])
def test_a_tolerance_gives_the_fewest_terms(basis, tolerance):
    X = make_waveforms(9, noise=0.01, random_state=0)[0] + 1e6
    chosen = BasisExpansion(basis, tolerance=tolerance).fit(X)
    fewer = BasisExpansion(basis, chosen.n_basis_ - 1).fit(X)
    assert chosen.residuals(X).max() <= tolerance < fewer.residuals(X).max()


def test_a_tolerance_out_of_reach_warns():
    with pytest.warns(ConvergenceWarning, match="8 walsh terms leave"):
        assert BasisExpansion("walsh", 8, tolerance=1e-4).fit([[0, 1, 0]]).n_basis_ == 8


@pytest.mark.parametrize(
    ("settings", "X", "cause"),
    [
        ({"basis": "spline"}, [[1, 2]], "basis must be"),
        ({"n_basis": 0}, [[1, 2]], "n_basis"),
        ({"n_basis": 10**7}, [[1, 2]], "GB of memory"),
        ({"tolerance": 0}, [[1, 2]], "tolerance"),
        ({"times": [0, 0]}, [[1, 2]], "strictly increasing"),
        ({"times": [0, 1]}, [[1, 2], [1, 2, 3]], "3 points"),
        ({"times": "first_channel"}, [[1, 2]], "channel of times"),
        ({}, [[1, 2], [1]], "at least 2 points"),
        ({}, [[1, 2], [1, np.nan, 3]], "NaN"),
        ({}, [np.ones((4, 2)), np.ones((4, 3))], "same number of channels"),
        ({}, np.ones((2, 2, 2, 2)), "must have shape"),
    ],
)
def test_bad_input_names_its_cause(settings, X, cause):
    with pytest.raises((ValueError, MemoryError), match=cause):
        BasisExpansion(**settings).fit_transform(X)


def test_later_curves_must_match():
    expansion = BasisExpansion().fit(np.ones((2, 5)))
    with pytest.raises(ValueError, match="2 channels"):
        expansion.transform(np.ones((2, 5, 2)))
    with pytest.raises(ValueError, match="as a list"):
        expansion.transform(np.ones((2, 9)))
    assert_allclose(expansion.transform(list(np.ones((1, 9)))), [[1, 0, 0, 0, 0]], atol=1e-12)
