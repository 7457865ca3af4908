import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.linalg import norm

from randnets import BPDCRegressor, ESNRegressor, MLESNRegressor, ReservoirTransformer
from randnets.diagnostics import echo_state_conditions, forgetting_curve, lyapunov_exponent

U = np.random.default_rng(0).uniform(-1, 1, 300)


@pytest.mark.parametrize("size", [1, 30, 250])
@pytest.mark.parametrize("topology", ["random", "cycle"])
def test_conditions_equal_dense_algebra(size, topology):
    model = ReservoirTransformer(size, leak_rate=0.6, topology=topology, random_state=0).fit(U)
    W, conditions = model.reservoir_.recurrent.toarray(), echo_state_conditions(model)
    assert conditions.contraction == pytest.approx(0.4 + 0.6 * norm(W, 2))
    eigenvalues = np.linalg.eigvals(0.4 * np.eye(size) + 0.6 * W)
    assert conditions.radius == pytest.approx(np.abs(eigenvalues).max())


@given(st.integers(0, 999), st.floats(0.1, 1), st.sampled_from(["tanh", "relu"]))
def test_the_contraction_bounds_forgetting_and_the_exponent(seed, leak, activation):
    model = ReservoirTransformer(12, spectral_radius=0.3, leak_rate=leak, activation=activation)
    factor = echo_state_conditions(model.set_params(random_state=seed).fit(U)).contraction
    curve = forgetting_curve(model, U[:20], random_state=seed)
    assert (curve <= factor ** np.arange(1, 21) + 1e-12).all()
    assert lyapunov_exponent(model, U) <= np.log(factor)


def test_a_linear_ring_forgets_at_exactly_its_radius():
    ring = ReservoirTransformer(7, topology="cycle", activation="identity", leak_rate=1).fit(U)
    np.testing.assert_allclose(forgetting_curve(ring, U[:50]), 0.9 ** np.arange(1, 51))


@pytest.mark.parametrize(
    "model",
    [
        ESNRegressor(30, spectral_radius=0.5),
        ESNRegressor(30, spectral_radius=4.0, leak_rate=1),
        ESNRegressor(30, activation="relu"),
        MLESNRegressor(30, correction=0.5),
    ],
)
def test_the_exponent_equals_that_of_two_nearby_runs(model):
    net = model.set_params(random_state=0, scaling=None).fit(U, U).reservoir_
    state, gap, logs = net.initial_state, np.random.default_rng(0).standard_normal(30), []
    for u in U.reshape(-1, 1, 1):
        near = net.states(u, state + 1e-8 * gap / norm(gap))[0]
        state = net.states(u, state)[0]
        gap = near - state
        logs.append(np.log(norm(gap) / 1e-8))
    assert lyapunov_exponent(model, U) == pytest.approx(np.mean(logs[100:]), abs=1e-3)


def test_a_reservoir_without_connections_forgets_at_once():
    model = ReservoirTransformer(5, spectral_radius=0, leak_rate=1).fit(U)
    assert lyapunov_exponent(model, U) == -np.inf
    assert echo_state_conditions(model) == (0, 0)


def test_misuse_is_named():
    fed_back = ESNRegressor(10, feedback_scaling=0.1, random_state=0).fit(U, U)
    assert lyapunov_exponent(fed_back, U, U) < 0
    with pytest.raises(ValueError, match="pass y"):
        lyapunov_exponent(fed_back, U)
    with pytest.raises(ValueError, match="washout"):
        lyapunov_exponent(fed_back, U[:50], U[:50])
    with pytest.raises(TypeError, match="no rate reservoir"):
        echo_state_conditions(BPDCRegressor(5).fit(U, U))
