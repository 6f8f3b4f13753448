"""Pieces of HTML. Whatever is not already `Html` is escaped on its way in."""

import html
import math
from collections.abc import Iterable


class Html(str):
    """Text that is markup."""


def text(value: object) -> str:
    """Numbers keep four digits, or all of their whole part up to a billion."""
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"
    return "–" if value is None else str(value)


def element(tag: str, *children: object, kind: str = "", style: str = "") -> Html:
    attributes = "".join(f' {name}="{html.escape(value)}"'
                         for name, value in (("class", kind), ("style", style)) if value)
    inside = "".join(child if isinstance(child, Html) else html.escape(text(child))
                     for child in children)
    return Html(f"<{tag}{attributes}>{inside}</{tag}>")


def table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> Html:
    head = element("tr", *(element("th", name) for name in header))
    body = (element("tr", *(element("td", cell) for cell in row)) for row in rows)
    return element("div", element("table", element("thead", head), element("tbody", *body)),
                   kind="card scrolls")


def pairs(items: Iterable[tuple[str, object]], kind: str) -> Html:
    return element("dl", *(element("div", element("dt", name), element("dd", value))
                           for name, value in items), kind=kind)


def figure(title: str, remark: str, svg: str) -> Html:
    return element("figure", element("figcaption", element("b", title), element("span", remark)),
                   Html(svg), kind="card")


def section(title: str, remark: str, *parts: Html) -> Html:
    return element("section", element("h2", title), element("p", remark, kind="remark"), *parts)
