"""Time randnets beside reservoirpy and rclib: build a reservoir, fit it, and predict.

    pip install --group peers
    python replications/speed/reservoirs.py [--cpu]

All three get the same data, size, density, leak rate, spectral radius, input scale, washout and
penalty, and a read-out that sees only the states. Each draws its own weights. The task is NARMA-10
with as many test steps as training steps. randnets also runs with the penalty left to it, and with
all its defaults but size and density.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
import pandas as pd
import rclib
from reservoirpy.nodes import Reservoir, Ridge

from randnets import ESNRegressor
from randnets.datasets import make_narma
from randnets.metrics import nrmse

RADIUS, LEAK, INPUT_SCALE, ALPHA, WASHOUT = 0.9, 0.8, 0.5, 1e-6, 100
REPEATS = 7


class Size(NamedTuple):
    steps: int
    units: int
    density: float


SIZES = [Size(5_000, 100, 0.1), Size(20_000, 500, 0.02)]


def with_randnets(size, seed, inputs, targets, unseen, alpha=ALPHA):
    model = ESNRegressor(
        size.units,
        density=size.density,
        spectral_radius=RADIUS,
        leak_rate=LEAK,
        input_scaling=INPUT_SCALE,
        bias_scaling=0.0,
        scaling=None,
        direct_links=False,
        washout=WASHOUT,
        alpha=alpha,
        random_state=seed,
    )
    return model.fit(inputs, targets).predict(unseen)


def with_our_defaults(size, seed, inputs, targets, unseen):
    model = ESNRegressor(size.units, density=size.density, random_state=seed)
    return model.fit(inputs, targets).predict(unseen)


def with_reservoirpy(size, seed, inputs, targets, unseen):
    reservoir = Reservoir(
        size.units,
        rc_connectivity=size.density,
        sr=RADIUS,
        lr=LEAK,
        input_scaling=INPUT_SCALE,
        input_connectivity=1.0,
        seed=seed,
    )
    # The two nodes are run by hand, which is faster than joining them into a Model.
    readout = Ridge(ALPHA).fit(reservoir.run(inputs), targets, warmup=WASHOUT)
    return readout.run(reservoir.run(unseen))


def with_rclib(size, seed, inputs, targets, unseen):
    model = rclib.ESN()
    model.add_reservoir(
        rclib.reservoirs.RandomSparse(
            size.units, RADIUS, size.density, LEAK, INPUT_SCALE, seed=seed
        )
    )
    model.set_readout(rclib.readouts.Ridge(ALPHA, include_bias=True))
    model.fit(inputs, targets, washout_len=WASHOUT)
    return model.predict(unseen)


PEERS = {"reservoirpy": with_reservoirpy, "rclib": with_rclib}
LIBRARIES = {
    "randnets": with_randnets,
    'randnets, alpha="auto"': partial(with_randnets, alpha="auto"),
    "randnets, defaults": with_our_defaults,
    **PEERS,
}


def compare(size: Size, clock: Callable[[], float]) -> pd.DataFrame:
    """Median time and test error over seeds. The libraries take turns, after a warm-up each."""
    inputs, targets = make_narma(2 * size.steps, random_state=0)
    data = inputs[: size.steps], targets[: size.steps], inputs[size.steps :]
    rows = []
    for seed in range(REPEATS + 1):
        for name, job in LIBRARIES.items():
            time.sleep(0.2)  # lets the previous library's idle threads stop spinning
            start = clock()
            outputs = job(size, seed, *data)
            elapsed = clock() - start
            error = nrmse(targets[size.steps + WASHOUT :], np.asarray(outputs)[WASHOUT:])
            rows.append({"library": name, "ms": 1e3 * elapsed, "test NRMSE": error})
    medians = pd.DataFrame(rows[len(LIBRARIES) :]).groupby("library", sort=False).median()
    ratios = {f"{peer} / this": medians.at[peer, "ms"] / medians["ms"] for peer in PEERS}
    return medians.assign(**ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cpu", action="store_true", help="measure CPU time, not wall time")
    clock = time.process_time if parser.parse_args().cpu else time.perf_counter
    print(", ".join(f"{peer} {version(peer)}" for peer in PEERS))
    for size in SIZES:
        print(f"\n{size.steps:,} steps, {size.units} units, density {size.density}")
        print(compare(size, clock).round(3).to_string(index_names=False))


if __name__ == "__main__":
    main()
