from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.datasets import load_digits
from sklearn.linear_model import LinearRegression

from randnets import DBNClassifier, SAEClassifier
from randnets.baselines.logistic_layers import contrastive_divergence, descend, gradient

RNG = np.random.default_rng(0)


def uniform(*shape, low=0.0):
    return RNG.uniform(low, 1, shape).astype(np.float32)


def loss(parameters, sizes, X, targets):
    for n_inputs, n_units in pairwise(sizes):
        layer, parameters = np.split(parameters, [(n_inputs + 1) * n_units])
        X = expit(np.column_stack([X, np.ones(len(X))]) @ layer.reshape(-1, n_units))
    return np.square(X - targets).sum() / 2


def network(sizes, rows):
    count = sum((n_inputs + 1) * n_units for n_inputs, n_units in pairwise(sizes))
    return (
        3 * uniform(count, low=-1),
        np.array(sizes),
        uniform(rows, sizes[0]),
        uniform(rows, sizes[-1]),
    )


@pytest.mark.parametrize("sizes", [(4, 6, 5, 3), (5, 3, 5), (1, 1, 1)])
def test_gradient_equals_finite_differences(sizes):
    parameters, *problem = network(sizes, 9)
    numeric = approx_fprime(parameters.astype(float), loss, 1e-7, *problem)
    assert_allclose(gradient(parameters, *problem), numeric, atol=2e-5)


def test_descent_follows_the_momentum_rule():
    parameters, sizes, X, targets = network((3, 4, 2), 10)
    expected, velocity = parameters.astype(float), 0
    for rows in (slice(0, 4), slice(4, 8), slice(8, 10)):
        slope = approx_fprime(expected, loss, 1e-7, sizes, X[rows], targets[rows])
        velocity = 0.5 * velocity + 2 * slope / 4
        expected -= velocity
    descend(parameters, np.zeros_like(parameters), sizes, X, targets, 4, 2.0, 0.5)
    assert_allclose(parameters, expected, atol=2e-5)


def test_contrastive_divergence_descends_the_free_energy_gap():
    n_rows, n_visible, n_hidden = 100_000, 4, 3
    layer, visible_bias = uniform(n_visible + 1, n_hidden, low=-1), uniform(n_visible, low=-1)
    data = uniform(n_rows, n_visible).round()
    noise = [RNG.integers(2**16, size=(n_rows, n), dtype=np.uint16) for n in (n_hidden, n_visible)]
    hidden = expit(data @ layer[:-1] + layer[-1]) > noise[0] / 2**16
    dream = expit(hidden @ layer[:-1].T + visible_bias) > noise[1] / 2**16

    def gap(flat):
        weights, bias = flat[:-n_visible].reshape(layer.shape), flat[-n_visible:]
        free_energy = [
            -(v @ bias + np.logaddexp(0, v @ weights[:-1] + weights[-1]).sum(axis=1)).mean()
            for v in (data, dream)
        ]
        return free_energy[0] - free_energy[1]

    before = np.append(layer, visible_bias).astype(float)
    contrastive_divergence(layer, visible_bias, data, *noise, n_rows, 1.0)
    # The data's hidden states are sampled, which adds noise of about 1 / sqrt(rows).
    assert_allclose(before - np.append(layer, visible_bias), approx_fprime(before, gap), atol=6e-3)


@pytest.mark.parametrize("model", [DBNClassifier, SAEClassifier])
def test_pretraining_learns_codes_and_fine_tuning_learns_labels(model):
    X, y = load_digits(return_X_y=True)

    def explained(**settings):
        frozen = model((12,), epochs=1, learning_rate=1e-9, random_state=0, **settings).fit(X, y)
        codes = expit(frozen.scaler_(X) @ frozen.layers_[0][:-1] + frozen.layers_[0][-1]).round(3)
        residual = X - LinearRegression().fit(codes, X).predict(codes)
        return 1 - residual.var(axis=0).sum() / X.var(axis=0).sum()

    assert explained(pretrain_epochs=20) > explained(pretrain_epochs=0) + 0.1
    tuned = model((40, 30), epochs=20, random_state=0).fit(X[::2], y[::2])
    assert tuned.score(X[1::2], y[1::2]) > 0.9
