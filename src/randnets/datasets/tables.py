"""Generators of classic classification tables."""

import itertools

import numpy as np

_MONKS_LEVELS = (3, 3, 2, 3, 4, 2)


def make_monks(
    problem: int = 1, *, n_repeated: int = 0, random_state: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Generate one of the MONK's problems, without label noise.

    The six attributes take 3, 3, 2, 3, 4 and 2 values, counted from 1. The label is 1 where

    1. ``a1 == a2 or a5 == 1``;
    2. exactly two attributes are 1;
    3. ``(a5 == 3 and a4 == 1) or (a5 != 4 and a2 != 3)``.

    Parameters
    ----------
    problem : {1, 2, 3}, default=1
        Which rule gives the labels.
    n_repeated : int, default=0
        How many rows, drawn without replacement, appear a second time at the end. The usual
        556-row MONK-1 has 124, because it pools a training sample with the full test set.
    random_state : int or None, default=None
        Seed for the choice of repeated rows.

    Returns
    -------
    X : ndarray of shape (432 + n_repeated, 6)
        The first 432 rows are all combinations, in lexicographic order.
    y : ndarray of shape (432 + n_repeated,)

    Examples
    --------
    >>> X, y = make_monks()
    >>> X.shape, int(y.sum())
    ((432, 6), 216)
    """
    values = [range(1, count + 1) for count in _MONKS_LEVELS]
    X = np.array(list(itertools.product(*values)), dtype=np.float64)
    a1, a2, _, a4, a5, _ = X.T
    rules = {
        1: (a1 == a2) | (a5 == 1),
        2: (X == 1).sum(axis=1) == 2,
        3: ((a5 == 3) & (a4 == 1)) | ((a5 != 4) & (a2 != 3)),
    }
    if problem not in rules:
        raise ValueError(f"problem must be 1, 2 or 3, got {problem!r}.")
    if not 0 <= n_repeated <= len(X):
        raise ValueError(f"n_repeated must be between 0 and {len(X)}, got {n_repeated}.")
    repeated = _stream(random_state).choice(len(X), n_repeated, replace=False)
    rows = np.concatenate([np.arange(len(X)), np.sort(repeated)])
    return X[rows], rules[problem][rows].astype(np.int64)


def make_ringnorm(
    n_samples: int = 7400, n_features: int = 20, *, random_state: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    r"""Generate Breiman's ringnorm problem: a narrow Gaussian inside a wide one.

    .. math:: x \mid y = 0 \sim N(0, 4I), \qquad x \mid y = 1 \sim N(a \mathbf{1}, I)

    Class 0 is N(0, 4I). Class 1 is N(a·1, I) with a = 2/√n_features, as in DELVE's file.
    The classes are equally likely.

    Parameters
    ----------
    n_samples : int, default=7400
    n_features : int, default=20
    random_state : int or None, default=None

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
    y : ndarray of shape (n_samples,)

    Examples
    --------
    >>> X, y = make_ringnorm(random_state=0)
    >>> [round(float(X[y == label].std()), 1) for label in (0, 1)]
    [2.0, 1.0]
    """
    if n_samples < 1 or n_features < 1:
        raise ValueError(
            f"n_samples and n_features must be positive, got {n_samples} and {n_features}."
        )
    stream = _stream(random_state)
    y = stream.randint(2, size=n_samples, dtype=np.int64)
    noise = stream.standard_normal((n_samples, n_features))
    return np.where(y[:, None] == 0, 2 * noise, noise + 2 / np.sqrt(n_features)), y


def _stream(random_state: int | None) -> np.random.RandomState:
    # Unlike Generator's, these draws are frozen across NumPy versions, as a data set's must be.
    return np.random.RandomState(random_state)
