"""How the tools fail: with one message, and the exit code that the C programs would give."""


class Failure(Exception):
    """Something outside the user's input went wrong, such as a write."""

    code = 1


class Refusal(Failure):
    """The command line is wrong, or a file that it names."""

    code = 2
