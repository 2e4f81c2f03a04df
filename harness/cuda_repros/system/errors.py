"""The one error that users see."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Bad input or an unusable machine: printed without a traceback, with exit status 2."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f" (did you mean '{close[0]}'?)" if close else ""
