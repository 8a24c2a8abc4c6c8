from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(ValueError):
    """A fault that the user can mend. The command line prints it as one line, with no traceback."""

    @classmethod
    def from_validation(cls, source: str, error: "ValidationError") -> "InputError":
        first = error.errors()[0]
        return cls(": ".join([source, *map(str, first["loc"]), first["msg"].removeprefix("Value error, ")]))
