"""Errors and warnings about the user's input."""

from importlib.util import find_spec
from numbers import Integral


class InputError(ValueError):
    """Bad input. The message is one line that names the place and the cause."""

    def __init__(self, cause: str, place: object = "") -> None:
        super().__init__(f"{place}: {cause}" if place else cause)
        self.cause, self.place = cause, str(place)


class DataWarning(UserWarning):
    """Something in the data was left out or cannot be learned."""


def check_whole(least: int, **settings: object) -> None:
    """Refuses a setting that is not a whole number from `least` up. Only a size may be None."""
    for name, value in settings.items():
        if not (int(value) >= least if isinstance(value, Integral) else value is None and least):
            raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}")


def require(extra: str, *modules: str) -> None:
    """Refuses, with the line that installs it, where an extra is missing."""
    if missing := [name for name in modules if not find_spec(name)]:
        raise InputError(f'this needs {missing[0]}: pip install "jaxintent[{extra}]"')
