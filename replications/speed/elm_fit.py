"""Time an ELM fit beside plain numpy with scikit-learn's Ridge, on the same weights.

Run it on an idle machine: python replications/speed/elm_fit.py
"""

import time

import numpy as np
from sklearn.linear_model import Ridge

from randnets import ELMRegressor
from randnets.study import median_seconds
from randnets.study.provenance import machine

SHAPES = [(500, 8, 100), (10_000, 30, 500), (100_000, 30, 500), (60_000, 50, 1500)]


def compare(n_rows: int, n_inputs: int, n_hidden: int) -> str:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_inputs))
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + rng.normal(0, 0.1, n_rows)
    model, ridge = ELMRegressor(n_hidden, alpha=1.0, random_state=0).fit(X, y), Ridge(1.0)
    layer = model.features_
    Z, W, b = layer.scaler_(X), layer.weights_, layer.biases_
    seconds = []
    for job in (lambda: model.fit(X, y), lambda: ridge.fit(np.tanh(Z @ W + b), y)):
        time.sleep(0.5)  # lets the other side's BLAS threads go idle
        seconds.append(median_seconds(job, repeats=5))
    gap = np.abs(model.predict(X[:500]) - ridge.predict(np.tanh(Z[:500] @ W + b))).max()
    ours, theirs = seconds
    return (
        f"{n_rows:>7,} × {n_inputs:<2} {n_hidden:>5,} units: randnets {ours:.4f} s, "
        f"numpy + Ridge {theirs:.4f} s, ratio {theirs / ours:.2f}, predictions within {gap:.0e}"
    )


if __name__ == "__main__":
    print(machine())
    for shape in SHAPES:
        print(compare(*shape))
