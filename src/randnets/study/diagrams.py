"""Pieces of network diagrams, drawn on a :func:`~randnets.study.figures.canvas`."""

from collections.abc import Sequence
from itertools import product

from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch
from matplotlib.text import Text

from randnets.study.figures import GREEN, GREY, ORANGE, Point, link, node


def neurons(
    axes: Axes, centre: Point, labels: Sequence[str], colour: str = GREY, gap: float = 0.85
) -> list[Text]:
    """A column of neurons, with dots before the last."""
    x, top = centre[0], centre[1] + gap * (len(labels) - 1) / 2
    axes.text(x, top - gap * (len(labels) - 1.5), "⋮", ha="center", va="center", fontsize=8)
    return [node(axes, (x, top - gap * i), text, colour, "circle") for i, text in enumerate(labels)]


def connect(
    axes: Axes, starts: Sequence[Text], ends: Sequence[Text], trained: bool = False, bend: float = 0
) -> None:
    for start, end in product(starts, ends):
        link(axes, start, end, trained, bend)


def outputs(axes: Axes, centre: Point, sources: Sequence[Text]) -> list[Text]:
    """An output layer, with trained weights from the sources."""
    ends = neurons(axes, centre, ["$y_1$", "$y_m$"], ORANGE)
    connect(axes, sources, ends, trained=True)
    return ends


def enclose(axes: Axes, corner: Point, opposite: Point, title: str) -> None:
    """A dashed frame with a title above it."""
    size = opposite[0] - corner[0], opposite[1] - corner[1]
    style = "round,pad=0,rounding_size=0.15"
    axes.add_patch(FancyBboxPatch(corner, *size, style, fill=False, color=GREEN, linestyle="--"))
    axes.text(corner[0] + size[0] / 2, opposite[1] + 0.08, title, ha="center", color=GREEN)
