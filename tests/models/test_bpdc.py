import numpy as np
import pytest
from numpy.testing import assert_allclose

from randnets import BPDCRegressor, DivergenceError

STREAM = np.random.default_rng(0)
X = STREAM.normal(size=(150, 3))
Y = np.column_stack([np.roll(X[:, 0], 1), X[:, 1] * X[:, 2]])


@pytest.mark.parametrize("dt", [1.0, 0.4])
def test_learning_follows_the_published_rule(dt):
    model = BPDCRegressor(12, leak_rate=dt, feedback_scaling=0.5, washout=5, scaling=None)
    net = model.set_params(epochs=1, random_state=0).fit(X, Y).network_
    x, out, e, w = np.zeros(12), np.zeros(2), np.zeros(2), np.zeros((2, 18))
    for n, (u, target) in enumerate(zip(X, (Y - Y.mean(axis=0)) / Y.std(axis=0), strict=True)):
        drive = net.input_weights @ u + net.feedback_weights @ np.tanh(out) + net.bias
        x = (1 - dt) * x + dt * (net.recurrent @ np.tanh(x) + drive)
        f = np.r_[np.tanh(x), np.tanh(out), np.tanh(u), 1]
        carried = (1 - dt) * e + dt * w[:, 12:14] @ (e / np.cosh(out) ** 2)
        out = (1 - dt) * out + dt * w @ f
        e = out - target
        w += (n >= 5) * 0.3 / dt * np.outer(carried - e, f) / (f @ f + 0.002)
    assert_allclose(model.coef_, w, atol=1e-12)


def test_single_steps_and_streaming_equal_one_pass():
    settings = {"leak_rate": 0.7, "washout": 60, "scaling": None, "random_state": 0}
    split, stepwise = (BPDCRegressor(12, **settings).partial_fit(X[:50], Y[:50]) for _ in "ab")
    split.partial_fit(X[50:], Y[50:])
    for n in range(50, 150):
        stepwise.partial_fit(X[n : n + 1], Y[n : n + 1])
    assert_allclose(stepwise.coef_, split.coef_, atol=1e-12)
    head, state = split.stream(X[:70])
    assert_allclose(np.vstack([head, split.predict(X[70:], state)]), split.predict(X))
    assert_allclose(split.predict([X[:9], X[40:]])[1], split.predict(X[40:]))


def test_a_forecast_is_prediction_on_its_own_outputs():
    series = 50 + 10 * np.sin(np.arange(601) / 5)
    model = BPDCRegressor(30, epochs=20, random_state=0).fit(series[:-1], series[1:])
    ahead = model.forecast(series[:300], 10)
    assert_allclose(ahead, model.predict(np.r_[series[:300], ahead[:-1]])[-10:])
    assert np.abs(series[298:303] - ahead[0]).argmin() == 2  # the first unseen step


def test_too_large_a_rate_is_reported():
    with pytest.raises(DivergenceError, match="learning_rate"):
        BPDCRegressor(learning_rate=10, random_state=0).fit(X, Y)


@pytest.mark.parametrize("size", [-1, 2.5, None])
def test_a_bad_size_is_named(size):
    with pytest.raises(ValueError, match="n_hidden"):
        BPDCRegressor(size).fit([1, 2, 3], [2, 3, 4])
