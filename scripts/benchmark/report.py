"""Markdown output."""

import sys
from collections.abc import Iterable, Sequence

UNMEASURED = "n/a"


def note(text: str) -> None:
    """Progress, kept apart from the results."""
    print(f"  {text}", file=sys.stderr, flush=True)


def paragraph(text: str) -> None:
    print(text, end="\n\n", flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = ["| " + " | ".join(row) + " |" for row in (header, *rows)]
    lines.insert(1, "|" + "---|" * len(header))
    paragraph("\n".join(lines))


def figure(value: float | None) -> str:
    """Three significant digits, or all of a larger whole part."""
    if value is None:
        return UNMEASURED
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def judged(value: float, least: float | None = None, most: float | None = None,
           style: str = ".2f") -> str:
    """A value beside its target, if it has one."""
    if least is not None:
        target, met = f">= {least:{style}}", value >= least
    elif most is not None:
        target, met = f"<= {most:{style}}", value <= most
    else:
        return f"{value:{style}}"
    return f"{value:{style}} ({target}{'' if met else ', **missed**'})"


def ratio(top: float | None, bottom: float | None, least: float | None = None,
          most: float | None = None, style: str = ".2f") -> str:
    if top is None or bottom is None:
        return UNMEASURED
    return judged(top / bottom, least, most, style)


def share(part: float, whole: float, least: float | None = None, most: float | None = None) -> str:
    return ratio(part, whole, least, most, ".0%")
