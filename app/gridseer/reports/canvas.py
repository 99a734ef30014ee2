"""Turn a function that paints one matplotlib Axes into markup that is legible at any width.

Text stays text, for the reader's browser to set. Legends are HTML, which wraps. Sizes are in CSS pixels.
"""

import re
import threading
import warnings
from collections.abc import Callable, Sequence
from io import StringIO
from typing import Any, Literal, NamedTuple

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from gridseer.presentation.words import FONT_PX, fitted, width_px

NARROW_PX, WIDE_PX = 370, 770

# The colours of base.css. Blue and orange stay apart for colour-blind readers, and in a grey print.
INK, MUTED, LINE, GREY = "#1c2733", "#5a6776", "#e1e6ec", "#9aa6b4"
BLUE, PALE_BLUE, ORANGE, PALE_ORANGE, RED = "#1763b8", "#c9ddf4", "#d9730d", "#f8d5ae", "#b9352b"

STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.color": INK,
    "font.size": FONT_PX,
    "figure.facecolor": "none",
    "axes.facecolor": "none",
    "axes.edgecolor": GREY,
    "axes.titley": 1.0,  # spares a search for the place of a title that no plot has
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.formatter.useoffset": False,
    "path.simplify": False,  # it would drop the strokes of `dots`
    "grid.color": LINE,
    "lines.linewidth": 1.6,
    "lines.markeredgewidth": 0,
    "xtick.color": GREY,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "ytick.left": False,
    "ytick.major.pad": 2,
}

# matplotlib's settings and font cache belong to the whole process.
_drawing = threading.Lock()

Painter = Callable[[Axes, int], None]  # takes the drawing's width


class Key(NamedTuple):
    """One entry of a legend."""

    label: str
    colour: str
    mark: Literal["line", "dash", "dot", "area", "cross"] = "line"


def plot(
    description: str,
    paint: Painter,
    height_px: float = 250,
    *,
    legend: Sequence[Key] = (),
    x_title: str = "",
    y_title: str = "",
    wide: bool = False,
) -> Markup:
    """A `wide` plot is drawn at both widths, and the stylesheet shows the drawing that fits.

    `data-axis` says where the x axis starts and ends, as shares of the width, for a page that zooms.
    """
    keys = Markup().join(
        Markup('<li><i class="{0.mark}" style="color:{0.colour}"></i>{0.label}</li>').format(key) for key in legend
    )
    parts = [Markup('<ul class="legend">{}</ul>').format(keys)] if legend else []
    for name, width in {"wide": WIDE_PX, "narrow": NARROW_PX}.items() if wide else [("only", NARROW_PX)]:
        # The salt makes ids repeatable, and keeps a drawing from using the clip paths of a hidden one.
        with _drawing, matplotlib.rc_context(STYLE | {"svg.hashsalt": name + description}):
            figure = Figure((width / 72, height_px / 72), dpi=72)
            axes = figure.add_axes((0, 0, 1, 1))
            paint(axes, width)
            _frame(figure, axes, x_title, y_title)
            shapes, box = _shapes(figure), axes.get_position()
        svg = Markup(
            '<svg class="{}" viewBox="0 0 {} {}" role="img" aria-label="{}" data-axis="{:.3f} {:.3f}">{}</svg>'
        )
        parts.append(svg.format(name, width, height_px, description, box.x0, box.x1, shapes))
    return Markup('<div class="plot">{}</div>').format(Markup().join(parts))


def dots(axes: Axes, x: ArrayLike, y: ArrayLike, colour: str, size_px: float = 4.5) -> None:
    """Draw a scatter as strokes of no length with round ends, which take a third of the bytes of markers."""
    strokes = np.column_stack([x, y]).astype(float).repeat(3, axis=0)
    strokes[2::3] = np.nan
    axes.plot(*strokes.T, color=colour, linewidth=size_px, solid_capstyle="round", alpha=0.75, snap=False)


def _frame(figure: Figure, axes: Axes, x_title: str, y_title: str) -> None:
    """Leave room for the labels. A layout engine would measure them in the wrong font, and double the time."""
    if not axes.axison:
        return
    width, height = figure.bbox.size
    # A label at either end of the x axis hangs over by half its width.
    right = max(_widest_label(axes.xaxis) / 2, 8)
    left = max(_widest_label(axes.yaxis) + 8, right)
    top, bottom = 28 if y_title else 8, 42 if x_title else 24
    axes.set_position((left / width, bottom / height, 1 - (left + right) / width, 1 - (top + bottom) / height))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_label_coords(0, 0)  # spares another search
    figure.text(0, 1 - 13 / height, fitted(y_title, width), color=MUTED)
    figure.text((width + left - right) / 2 / width, 5 / height, fitted(x_title, width - left), color=MUTED, ha="center")


def _widest_label(axis: Axis) -> float:
    low, high = sorted(axis.get_view_interval())
    ticks = list(axis.get_majorticklocs())
    labels = zip(ticks, axis.get_major_formatter().format_ticks(ticks), strict=True)
    margin = 1e-9 * (high - low)
    return max((width_px(label) for tick, label in labels if low - margin <= tick <= high + margin), default=0)


def _shapes(figure: Figure) -> Markup:
    """Return what is inside the SVG element, without the ids that every drawing repeats or needless digits."""
    # The glyphs come from the reader's fonts, so it doesn't matter that the server's lack them.
    warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from font", UserWarning)
    document = StringIO()
    FigureCanvasSVG(figure).print_svg(document)  # type: ignore[no-untyped-call]
    text = document.getvalue()
    shapes = re.sub(r'<g id="[\w.]+"', "<g", text[text.index('<g id="figure_1"') : text.rindex("</svg>")])
    shapes = re.sub(r"<(?:path|use) [^>]+", lambda tag: re.sub(r"(?<=\d)(\.\d\d)\d+", r"\1", tag[0]), shapes)
    return Markup(re.sub(r"\s*\n\s*", " ", shapes))  # matplotlib has escaped the text
