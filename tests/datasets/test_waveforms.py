import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from randnets.datasets import make_waveforms

RANGES = [(0, (1.0, 1.5), (0.9, 1.0)), (1, (1.9, 2.2), (0.8, 1.1)), (2, (2.9, 3.3), (0.7, 1.2))]


@pytest.mark.parametrize(("label", "exponents", "lengths"), RANGES)
def test_exponents_and_lengths_fill_the_papers_ranges(label, exponents, lengths):
    X, y = make_waveforms(3000, 3, n_segments=1, noise=0, random_state=0)
    powers = -np.log2(X[y == label, 1])
    assert_allclose([powers.min(), powers.max()], exponents, atol=0.01)
    X, y = make_waveforms(3000, 501, n_segments=2, noise=0, random_state=0)
    peaks = X[y == label].argmax(axis=1) / 500
    assert_allclose([peaks.min(), peaks.max()], np.divide(lengths, sum(lengths)), atol=0.012)


def test_exponential_segments_have_a_constant_growth_rate():
    X, _ = make_waveforms(1, 11, n_segments=1, noise=0, growth="exponential", random_state=0)
    rates = 10 * np.diff(np.log(np.diff(X[0])))
    assert_allclose(rates, rates[0])
    assert 1.0 < rates[0] < 1.5


@pytest.mark.parametrize(("sawtooth", "jumps"), [(False, 0), (True, 4)])
def test_only_a_sawtooth_jumps(sawtooth, jumps):
    X, _ = make_waveforms(9, 999, n_segments=5, noise=0, sawtooth=sawtooth, random_state=0)
    assert_array_equal((np.abs(np.diff(X)) > 0.1).sum(axis=1), jumps)
    assert_allclose(X[:, [0, -1]], [[0, 1]] * 9, atol=1e-12)


def test_noise_is_added_to_the_same_curves():
    clean, noisy = (make_waveforms(noise=noise, random_state=3)[0] for noise in (0, 0.1))
    assert_allclose((noisy - clean).std(), 0.1, rtol=0.03)


@pytest.mark.parametrize("bad", [{"n_points": 1}, {"noise": -1}, {"growth": "linear"}])
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        make_waveforms(**bad)
