import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp

from randnets.datasets import make_lorenz, make_mackey_glass, make_narma, make_sines


def test_sines_have_the_published_frequencies():
    n = np.arange(50)
    waves = np.sin(np.outer(n, [0.2, 0.311, 0.42, 0.51, 0.63, 0.74, 0.85, 0.97])).cumsum(axis=1)
    assert_allclose(np.hstack([make_sines(50, k) for k in range(1, 9)]), waves, atol=1e-12)
    noise = make_sines(5000, [0.4], noise=0.3, random_state=0) - make_sines(5000, [0.4])
    assert noise.std() == pytest.approx(0.3, rel=0.05)


def test_mackey_glass_follows_its_closed_form_during_the_first_delay():
    level = 2 * 1.2 / (1 + 1.2**10)
    exact = level + (1.2 - level) * np.exp(-0.1 * np.arange(18))
    assert_allclose(make_mackey_glass(18, substeps=1000, discard=0)[:, 0], exact, atol=1e-4)


@pytest.mark.parametrize("tau", [17, 30])
def test_mackey_glass_has_the_delay_asked_for(tau):
    y = make_mackey_glass(300, tau, substeps=1, random_state=1)[:, 0]
    past, now = y[: -tau - 1], y[tau:-1]
    assert_allclose(y[tau + 1 :], now + 0.2 * past / (1 + past**10) - 0.1 * now)


def test_mackey_glass_settles_on_the_known_attractor():
    y = make_mackey_glass(3000)
    assert_allclose([y.min(), y.max(), y.mean(), y.std()], [0.42, 1.32, 0.93, 0.226], atol=0.01)
    assert_array_equal(make_mackey_glass(10, discard=1005), y[5:15])


@pytest.mark.parametrize(("order", "terms"), [(10, (0.3, 0.05, 0.1)), (30, (0.2, 0.04, 0.001))])
def test_narma_obeys_its_equation_also_where_inputs_were_redrawn(order, terms):
    u, y = (part[:, 0] for part in make_narma(20_000, order, random_state=4))
    sums = np.convolve(y, np.ones(order), "valid")[:-1]
    now, (a, b, c) = y[order - 1 : -1], terms
    assert_allclose(y[order:], a * now + b * now * sums + 1.5 * u[1 : 1 - order] * u[order:] + c)
    assert 0 <= u.min() < u.max() <= 0.5 and y.max() <= 2
    redrawn = u != np.random.default_rng(4).uniform(0, 0.5, len(u))
    assert redrawn.any() == (order == 10)


def test_lorenz_agrees_with_another_integrator():
    def velocity(_, p):
        return [10 * (p[1] - p[0]), 28 * p[0] - p[0] * p[2] - p[1], p[0] * p[1] - 8 / 3 * p[2]]

    times = 0.05 * np.arange(10, 60)
    other = solve_ivp(velocity, (0, 3), [1, 2, 3], "DOP853", times, rtol=1e-11, atol=1e-11)
    assert_allclose(make_lorenz(50, dt=0.05, start=(1, 2, 3), discard=10), other.y.T, atol=1e-5)


@pytest.mark.parametrize("make", [make_sines, make_mackey_glass, make_narma, make_lorenz])
def test_impossible_lengths_are_refused(make):
    with pytest.raises(ValueError, match="n_steps"):
        make(0)
    with pytest.raises(MemoryError):
        make(10**13)
