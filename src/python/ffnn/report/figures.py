"""How figures look, and their way into a page as SVG whose text stays text."""

import io
import itertools
import re
import warnings
from collections.abc import Callable

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, FAINT = "#1f2937", "#94a3b8"
COLOURS = ("#2563eb", "#ea580c", "#059669", "#9333ea", "#db2777", "#0891b2", "#ca8a04", "#64748b")
STYLE = {
    "svg.fonttype": "none", "svg.hashsalt": "ffnn", "font.size": 10, "text.color": INK,
    "axes.edgecolor": FAINT, "axes.labelcolor": "#64748b", "axes.spines.top": False,
    "axes.spines.right": False, "axes.grid": True, "axes.axisbelow": True, "grid.color": "#eef1f5",
    "axes.formatter.limits": (-4, 6), "xtick.color": "#64748b", "ytick.color": "#64748b",
    "lines.linewidth": 1.6, "legend.fontsize": 9, "legend.edgecolor": "none",
    "legend.labelspacing": 0.25, "legend.handlelength": 1.4,
}
LONGEST_LABEL = 22

Paint = Callable[[Axes], None]

serial_numbers = itertools.count()


def colour(place: int) -> str:
    """The best few runs have colours of their own, and the rest recede."""
    return COLOURS[place] if place < len(COLOURS) else "#cbd5e1"


def label(text: str) -> str:
    """A user's text, which matplotlib would read as mathematics between dollar signs."""
    text = "".join(c if c.isprintable() else " " for c in text)
    short = text if len(text) <= LONGEST_LABEL else f"{text[:LONGEST_LABEL - 9]}…{text[-8:]}"
    return short.replace("$", r"\$")


def draw(paint: Paint, height: float = 2.9, width: float = 4.6) -> str:
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of glyphs that only the browser's fonts have
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        figure, text = Figure((width, height), constrained_layout=True), io.StringIO()
        axes = figure.subplots()
        axes.locator_params(nbins=6, steps=(1, 2, 5, 10))
        paint(axes)
        figure.savefig(text, format="svg",
                       metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = text.getvalue()
    return with_own_ids(svg[svg.index("<svg"):])


def with_own_ids(svg: str) -> str:
    """Every figure names its parts alike, and a page's names must differ."""
    prefix = f"f{next(serial_numbers)}-"
    return re.sub(r"<[^>]*>", lambda tag: re.sub(r'( id="|href="#|url\(#)', rf"\1{prefix}", tag[0]),
                  svg)
