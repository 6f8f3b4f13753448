"""Pieces of HTML. Whatever is not already `Html` is escaped on its way in."""

import html
import math
from collections.abc import Iterable


class Html(str):
    """Text that is markup."""


def text(value: object) -> str:
    """Numbers keep four digits, or all of their whole part up to a billion. One that is just
    short of 1, as a surrogate's R² is, keeps two more after its nines."""
    if isinstance(value, float) and 0.9995 < value < 1:
        return f"{value:.{2 - math.ceil(math.log10(1 - value))}g}"
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"
    return "–" if value is None else str(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    unit, size = ("h", 3600) if seconds >= 7200 else ("min", 60) if seconds >= 120 else ("s", 1)
    return f"{seconds / size:.3g} {unit}"


def element(tag: str, *children: object, kind: str = "", style: str = "") -> Html:
    attributes = "".join(f' {name}="{html.escape(value)}"'
                         for name, value in (("class", kind), ("style", style)) if value)
    inside = "".join(child if isinstance(child, Html) else html.escape(text(child))
                     for child in children)
    return Html(f"<{tag}{attributes}>{inside}</{tag}>")


def badge(status: str) -> Html:
    return element("span", status, kind=f"badge {status}")


def key(colour: str) -> Html:
    return element("i", kind="key", style=f"background:{colour}")


def table(header: Iterable[object], *bodies: Iterable[Iterable[object]]) -> Html:
    head = element("tr", *(element("th", name) for name in header))
    parts = (element("tbody", *(element("tr", *(element("td", cell) for cell in row))
                                for row in rows)) for rows in bodies)
    return element("div", element("table", element("thead", head), *parts), kind="card scrolls")


def pairs(items: Iterable[tuple[str, object]], kind: str) -> Html:
    return element("dl", *(element("div", element("dt", name), element("dd", value))
                           for name, value in items), kind=kind)


def figure(title: str, remark: str, svg: str) -> Html:
    return element("figure", element("figcaption", element("b", title), element("span", remark)),
                   Html(svg), kind="card")


def grid(*figures: Html) -> Html:
    kind = "grid four" if len(figures) == 4 else "grid"  # which would leave one on its own
    return element("div", *figures, kind=kind) if figures else Html()


def folded(title: str, *parts: Html) -> Html:
    return element("details", element("summary", title), *parts)


def section(title: str, remark: str, *parts: Html) -> Html:
    return element("section", element("h2", title), element("p", remark, kind="remark"), *parts)
