"""The rows of H and T, as the read-out takes them: a block at a time, on several threads."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from randnets._arrays import Array
from randnets._lanes import fold

State = TypeVar("State")


class Block(NamedTuple):
    """Some rows of H and of T, both 2-D float64, and their weights. They are never written to.

    >>> Block(np.ones((3, 2)), np.zeros((3, 1))).features.shape
    (3, 2)
    """

    features: Array
    targets: Array
    weight: Array | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.features.shape

    def computed(self) -> "Block":
        return self


class LazyBlock(NamedTuple):
    """A block whose features are computed by the thread that sums them."""

    computed: Callable[[], Block]
    shape: tuple[int, ...]


Blocks = Iterable[Block | LazyBlock]


def fold_rows(
    step: Callable[[State, Array, Array, Array], State], blocks: Blocks, start: Callable[[], State]
) -> list[State]:
    """Each lane's state after ``step(state, features, targets, column of weights)`` on its blocks.

    Blocks that carry no weight are passed over.
    """

    def weighted_step(state: State, block: Block | LazyBlock) -> State:
        features, targets, weight = block.computed()
        column = np.ones((len(features), 1)) if weight is None else weight[:, None]
        return step(state, features, targets, column) if column.any() else state

    def floats_held(block: Block | LazyBlock) -> int:
        n_rows, n_features = block.shape
        return (n_features + 3 * n_rows) * n_features

    return fold(weighted_step, blocks, start, floats_held)
