"""Reading the command line, --help, --version and the one error, as the C programs do them."""

import difflib
import getopt
import signal
import sys
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ffnn.tools import packages, terminal
from ffnn.tools.errors import Failure, Refusal
from ffnn.version import VERSION

HELP_COLUMN = 28
HELP_WIDTH = 80


@dataclass(frozen=True)
class Option:
    name: str
    value: str  # how --help shows its value, or "" if it takes none
    help: str
    letter: str = ""

    def describe(self) -> str:
        head = f"  {f'-{self.letter}, ' if self.letter else ''}--{self.name} {self.value}"
        return textwrap.fill(self.help, HELP_WIDTH, initial_indent=head.ljust(HELP_COLUMN),
                             subsequent_indent=" " * HELP_COLUMN)


GENERAL = (Option("help", "", "Show this text.", "h"), Option("version", "", "Show the version."))


def suggestion(typed: str, known: Sequence[str], otherwise: str) -> str:
    close = difflib.get_close_matches(typed, known, n=1, cutoff=0.7)
    return f"did you mean {close[0]}?" if close else otherwise


@dataclass(frozen=True)
class Command:
    name: str
    usage: str
    about: str
    options: Sequence[Option]
    examples: Sequence[str]
    packages: Sequence[str]  # imported only when there is work to do: --help needs none
    run: Callable[[list[str], dict[str, str]], None]  # takes the operands, and options by name

    def help(self) -> str:
        sections = {"Options": [option.describe() for option in self.options],
                    "General": [option.describe() for option in GENERAL],
                    "Examples": [f"  {example}" for example in self.examples]}
        return "\n\n".join([f"Usage: {self.name} {self.usage}",
                            *(textwrap.fill(part, HELP_WIDTH) for part in self.about.split("\n\n")),
                            *("\n".join([f"{title}:", *lines])
                              for title, lines in sections.items())])

    def parse(self, arguments: list[str]) -> tuple[list[str], dict[str, str]]:
        options = [*self.options, *GENERAL]
        names = {f"--{o.name}": o.name for o in options}
        letters = {f"-{o.letter}": o.name for o in options if o.letter}
        try:
            pairs, operands = getopt.gnu_getopt(
                arguments, "".join(o.letter + ":" * bool(o.value) for o in options if o.letter),
                [o.name + "=" * bool(o.value) for o in options])
        except getopt.GetoptError as error:
            typed = "-" * min(len(error.opt), 2) + error.opt
            if typed in names or typed in letters:
                raise Refusal(error.msg) from error
            hint = suggestion(typed, list(names), "--help lists them")
            raise Refusal(f"unknown option {typed}; {hint}") from error
        for typed, value in pairs:
            if value.startswith("--"):
                raise Refusal(f"{typed} needs a value before {value}")
        return operands, {{**names, **letters}[typed]: value for typed, value in pairs}

    def answer(self, may_hand_over: bool) -> None:
        operands, given = self.parse(sys.argv[1:])
        if "help" in given:
            print(self.help())
        elif "version" in given:
            print(self.name, VERSION)
        elif not operands:
            raise Refusal(f"name what to read, as in: {self.examples[0]}")
        else:
            packages.require(self.packages, may_hand_over)
            self.run(operands, given)

    def main(self, may_hand_over: bool = False) -> int:
        """`may_hand_over` says that the system's Python could run this launcher, as it cannot run
        pip's."""
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:  # leaving by an exception removes drafts
                signal.signal(number, lambda received, _: sys.exit(128 + received))
        terminal.protect()
        try:
            self.answer(may_hand_over)
        except (Failure, OSError) as error:
            print(f"{self.name}: error: {error}", file=sys.stderr)
            return error.code if isinstance(error, Failure) else Failure.code
        except KeyboardInterrupt:
            return 128 + signal.SIGINT
        return 0
