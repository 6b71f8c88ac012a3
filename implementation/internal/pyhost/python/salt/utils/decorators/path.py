"""Decorators for functions that need a program."""

import functools
from typing import Any, Callable, Sequence

import salt.utils.path
from salt.exceptions import CommandNotFoundError

Function = Callable[..., Any]


def which_bin(exes: Sequence[str]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def checked(*args: object, **kwargs: object) -> Any:
            if salt.utils.path.which_bin(exes) is None:
                raise CommandNotFoundError(f"The '{', '.join(exes)}' binary was not found in $PATH.")
            return function(*args, **kwargs)

        return checked

    return decorate


def which(exe: str) -> Callable[[Function], Function]:
    return which_bin([exe])
