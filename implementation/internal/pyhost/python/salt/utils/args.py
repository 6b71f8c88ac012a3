"""Function arguments."""

import shlex
from typing import Any, Dict

from salt.exceptions import SaltInvocationError


def clean_kwargs(**kwargs: Any) -> Dict[str, Any]:
    """Drop the __pub_* entries that a minion adds."""
    return {name: value for name, value in kwargs.items() if not name.startswith("__")}


def invalid_kwargs(invalid: Dict[str, Any], raise_exc: bool = True) -> str:
    listed = ", ".join(f"{name}={value}" for name, value in invalid.items())
    message = f"The following keyword arguments are not valid: {listed}"
    if raise_exc:
        raise SaltInvocationError(message)
    return message


def shlex_split(text: Any, **kwargs: Any) -> Any:
    return shlex.split(text, **kwargs) if isinstance(text, str) else text
