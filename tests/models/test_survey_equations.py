"""Equations 1 to 10 of the survey, each against a transcription in loops or plain numpy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import randnets as rn

STREAM = np.random.default_rng(0)
X, T = STREAM.normal(size=(30, 3)), STREAM.normal(size=(30, 2))
RAW = {"scaling": None, "random_state": 0}


def elm(alpha):
    return rn.ELMRegressor(6, alpha=alpha, fit_intercept=False, **RAW).fit(X, T)


def unit(layer, j, x):
    return np.tanh(sum(layer.weights_[p, j] * x[p] for p in range(len(x))) + layer.biases_[j])


def test_equation_1_the_output_is_a_weighted_sum_of_nodes():
    model = elm(0.5)
    beta, layer = model.readout_.coef, model.features_
    expected = [sum(beta[j] * unit(layer, j, x) for j in range(6)) for x in X]
    assert_allclose(model.predict(X), expected, atol=1e-12)


def test_equation_2_what_the_read_out_leaves_is_orthogonal_to_it():
    model = elm(0)
    H, error = model.features_.transform(X), T - model.predict(X)
    assert_allclose(H @ model.readout_.coef + error, T, atol=1e-12)
    assert_allclose(H.T @ error, 0, atol=1e-10)


def test_equation_3_has_a_row_per_sample_and_a_column_per_node():
    model = elm(0)
    H = model.features_.transform(X)
    assert (H.shape, model.readout_.coef.shape) == ((30, 6), (6, 2))
    assert_allclose(H[7, 4], unit(model.features_, 4, X[7]))


@pytest.mark.parametrize("alpha", [0, 0.5], ids=["equation 4", "equation 5"])
def test_equations_4_and_5_least_squares_and_ridge(alpha):
    model = elm(alpha)
    H = model.features_.transform(X)
    assert_allclose(model.readout_.coef, np.linalg.inv(H.T @ H + alpha * np.eye(6)) @ H.T @ T)


def test_equation_6_elm_nodes():
    layer = elm(0).features_
    assert_allclose(layer.transform(X), [[unit(layer, j, x) for j in range(6)] for x in X])


def test_equation_7_rvfl_nodes_with_weights_in_a_range():
    settings = {"weights": "uniform", "weight_scale": 0.3, "bias_scale": 0.3}
    layer = rn.RVFLRegressor(200, **settings, **RAW).fit(X, T).features_
    expected = [[*x, *(unit(layer, j, x) for j in range(200))] for x in X[:3]]
    assert_allclose(layer.transform(X[:3]), expected)
    assert 0.29 < np.abs(layer.weights_).max() <= 0.3
    assert 0.29 < np.abs(layer.biases_).max() <= 0.3


def test_equation_8_two_random_layers():
    stack = rn.DeepELMRegressor((4, 5), **RAW).fit(X, T).features_
    first, second = stack.layers_
    inner = [[unit(first, s, x) for s in range(4)] for x in X]
    assert_allclose(stack.transform(X), [[unit(second, j, h) for j in range(5)] for h in inner])


@pytest.mark.parametrize("n_candidates", [1, 3])
def test_equation_9_cascade_nodes(n_candidates):
    cascade = rn.CascadeRegressor(40, n_candidates=n_candidates, **RAW).fit(X, T).features_
    w, b, links = cascade.inputs_.weights_, cascade.inputs_.biases_, cascade.links_
    for x, row in zip(X[:4], cascade.transform(X[:4]), strict=True):
        g = []
        for j in range(40):
            g.append(np.tanh(x @ w[:, j] + sum(links[q, j] * g[q] for q in range(j)) + b[j]))
        assert_allclose(row, [*x, *g], atol=1e-12)


def test_equation_10_a_cascade_node_has_one_link_per_earlier_node():
    cascade = rn.RandomCascade(6, **RAW).fit(X)
    drawn = np.vstack([cascade.inputs_.weights_, cascade.links_, cascade.inputs_.biases_])
    assert np.count_nonzero(drawn, axis=0).tolist() == [3 + j + 1 for j in range(6)]
    assert not np.tril(cascade.links_).any()
