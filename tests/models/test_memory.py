"""Models whose fit needs only sums over the rows never hold their hidden matrix whole."""

import tracemalloc

import numpy as np
import pytest

import randnets as rn

WIDTH = 128


def peak_bytes(model, n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, 3))
    tracemalloc.start()
    try:
        model.fit(X, np.sin(X[:, 0]))
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "model",
    [
        rn.StackedELMRegressor(WIDTH, depth=2, alpha=1.0),
        rn.TwoLayerELMRegressor(WIDTH, alpha=1.0),
        rn.SparseELMAutoencoder(WIDTH),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_further_row_costs_far_less_than_its_hidden_units(model):
    extra = peak_bytes(model, 40_000) - peak_bytes(model, 20_000)
    assert extra / 20_000 < 8 * WIDTH / 4
