"""The globals that Salt gives an extension. Each stands for the data of the call that its thread is in."""

import builtins
import importlib
from collections.abc import Mapping, MutableMapping
from copy import deepcopy
from typing import Any, Callable, Dict, Iterator, Optional

from salt.utils.event import SaltEvent
from saltgo_host import channel


class Data(MutableMapping):  # type: ignore[type-arg]
    """__opts__, __grains__, __pillar__ or __context__, fetched from Go on first use in each call."""

    def __init__(self, name: str, defaults: Optional[Dict[Any, Any]] = None) -> None:
        self._name, self._defaults = name, defaults or {}

    def value(self) -> Dict[Any, Any]:
        data = channel.current_call().data
        if self._name not in data:
            data[self._name] = channel.request("scope.data", name=self._name)
        for key, default in self._defaults.items():
            data[self._name].setdefault(key, default)
        return data[self._name]

    def __getitem__(self, key: object) -> Any:
        return self.value()[key]

    def __setitem__(self, key: object, item: object) -> None:
        self.value()[key] = item

    def __delitem__(self, key: object) -> None:
        del self.value()[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.value())

    def __len__(self) -> int:
        return len(self.value())

    def __repr__(self) -> str:
        return repr(self.value())

    def copy(self) -> Dict[Any, Any]:
        return self.value().copy()

    __copy__ = copy

    def __deepcopy__(self, memo: Dict[int, Any]) -> Dict[Any, Any]:
        return deepcopy(self.value(), memo)


class Functions(Mapping):  # type: ignore[type-arg]
    """__salt__, __states__ or __runners__."""

    def __init__(self, table: str) -> None:
        self._table = table

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(channel.request("scope.has", table=self._table, name=name))

    def __getitem__(self, name: str) -> Callable[..., Any]:
        if name not in self:
            raise KeyError(name)

        def call(*args: object, **kwargs: object) -> Any:
            data = channel.current_call().data
            try:
                return channel.request("scope.call", table=self._table, name=name, args=args, kwargs=kwargs)
            finally:
                if name.startswith(("grains.", "saltutil.")):  # these change what was fetched
                    data.pop("grains", None)
                    data.pop("pillar", None)

        call.__name__ = name.rpartition(".")[2]
        return call

    def __iter__(self) -> Iterator[str]:
        return iter(channel.request("scope.names", table=self._table) or ())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getattr__(self, module: str) -> "_Module":
        if module.startswith("_"):
            raise AttributeError(module)
        return _Module(self, module)


class _Module:
    """Lets __salt__.test.ping stand for __salt__["test.ping"]."""

    def __init__(self, functions: Functions, name: str) -> None:
        self._functions, self._name = functions, name

    def __getattr__(self, function: str) -> Callable[..., Any]:
        try:
            return self._functions[f"{self._name}.{function}"]
        except KeyError as missing:
            raise AttributeError(*missing.args) from None


class Utilities:
    """__utils__: the synced _utils, then our part of salt.utils."""

    def __init__(self, load_synced: Callable[[str], object]) -> None:
        self._load_synced = load_synced

    def __getitem__(self, name: str) -> Any:
        module, _, function = name.partition(".")
        try:
            found = self._load_synced(module) or importlib.import_module("salt.utils." + module)
            return getattr(found, function)
        except (ImportError, AttributeError) as cause:
            raise KeyError(f"{name}: {cause}") from None

    def __contains__(self, name: str) -> bool:
        try:
            return callable(self[name])
        except KeyError:
            return False


class CallGlobals(Dict[str, Any]):
    """An extension's builtins, which also answer for plain values such as __jid__ and __env__.

    Python looks here for a name that a module lacks, so concurrent calls each see their own.
    """

    def __missing__(self, name: str) -> Any:
        given = channel.current_call().globals
        if name == "__jid_event__" and "__tag__" in given:
            return JobEvents(given["__tag__"])
        return given[name] if name in given else vars(builtins)[name]


class JobEvents:
    """__jid_event__: fires a runner's events under the tag of its job."""

    def __init__(self, tag: str) -> None:
        self._tag = tag

    def fire_event(self, data: Dict[str, Any], suffix: str) -> bool:
        return SaltEvent("master", listen=False).fire_event(data, f"{self._tag}/{suffix}")


def standard(default_opts: Optional[Dict[Any, Any]] = None) -> Dict[str, object]:
    names: Dict[str, object] = {f"__{name}__": Data(name) for name in ("grains", "pillar", "context")}
    names["__opts__"] = Data("opts", default_opts)
    names.update({f"__{name}__": Functions(name) for name in ("salt", "states", "runners")})
    return names
