"""What the user can mend."""


class InputError(ValueError):
    """Bad input. The message is one line that names the place and the cause."""

    def __init__(self, cause: str, place: object = "") -> None:
        super().__init__(f"{place}: {cause}" if place else cause)


class DataWarning(UserWarning):
    """Something in the data was left out or cannot be learned."""
