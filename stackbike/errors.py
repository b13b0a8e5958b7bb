"""The errors that reach a user as one message."""

from importlib.util import find_spec


class StackbikeError(Exception):
    """A mistake that the user can mend. The message says where, what is wrong, and the fix."""


def require_extra(extra: str, module: str, needed_by: str) -> None:
    """Fail with the install command when an optional dependency is absent."""
    if find_spec(module) is None:
        raise StackbikeError(
            f"{needed_by} needs the {extra} extra. "
            f'In your stackbike checkout, run: pip install ".[{extra}]"'
        )
