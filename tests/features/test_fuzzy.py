"""The fuzzy units against the paper's equations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris

from randnets import FuzzyLayer

X = load_iris().data


def test_equations_25_to_28_transcribed():
    layer = FuzzyLayer(
        6, n_latent=5, n_clauses=None, span=(0, 1), latent_scaling=None, random_state=0
    ).fit(X)
    Z = (X - X.mean(axis=0)) / X.std(axis=0) @ layer.encoder_.components_.T
    for z, row in zip(Z[::30], layer.transform(X[::30]), strict=True):
        expected = []
        for C, width in zip(layer.active_, layer.widths_, strict=True):
            mu = np.exp(-(((z[:, None] - [0, 0.25, 0.5, 0.75, 1]) / width) ** 2))
            ignored = ~C.any(axis=1)
            h = np.where(ignored, 1, 1 - np.prod(1 - C * mu, axis=1)).prod()
            expected += [h, *(h * z)]
        assert_allclose(row, expected, atol=1e-12)


@pytest.mark.parametrize("n_clauses", [None, 2])
def test_a_small_layer_is_the_start_of_a_large_one(n_clauses):
    small, large = (FuzzyLayer(n, n_clauses=n_clauses, random_state=1).fit(X) for n in (3, 9))
    assert_array_equal(small.transform(X), large.transform(X)[:, : small.n_outputs])


def test_units_draw_features_sets_and_widths_as_documented():
    halves = FuzzyLayer(2000, n_clauses=None, width=2.0, random_state=0).fit(X)
    used = halves.active_.any(axis=2)
    assert_allclose(used.mean(axis=0), 0.5, atol=0.04)
    assert_allclose(halves.active_[used].mean(axis=0), 0.5 + 0.5**5 / 5, atol=0.03)
    assert_allclose([halves.widths_.min(), halves.widths_.max()], [1.5, 2.5], atol=0.01)
    for asked, expected in [(1, 1), (3, 3), (9, 4)]:
        used = FuzzyLayer(500, n_clauses=asked, random_state=0).fit(X).active_.any(axis=2)
        assert_array_equal(used.sum(axis=1), expected)
        assert_allclose(used.mean(axis=0), expected / 4, atol=0.07)


@pytest.mark.parametrize(("n_inputs", "encoded"), [(20, False), (21, True)])
def test_only_wide_inputs_are_encoded_by_default(n_inputs, encoded):
    layer = FuzzyLayer(1).fit(np.random.default_rng(0).normal(size=(50, n_inputs)))
    assert (layer.encoder_ is not None, layer.n_outputs) == (encoded, 21)


@pytest.mark.parametrize(
    "bad",
    [
        {"n_units": 0},
        {"n_latent": 0},
        {"n_sets": 1},
        {"n_clauses": 0},
        {"width": 0},
        {"span": (1, 1)},
        {"span": 3},
    ],
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        FuzzyLayer(**bad).fit(X)


def test_an_impossible_number_of_units_is_refused():
    with pytest.raises(MemoryError, match="fuzzy units"):
        FuzzyLayer(10**11).fit(X)
