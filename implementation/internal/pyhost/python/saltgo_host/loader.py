"""Imports extension files and describes their functions."""

import builtins
import collections
import functools
import importlib
import importlib.util
import inspect
import os
import sys
import threading
from types import ModuleType
from typing import Any, Callable, Dict, List, Optional, Tuple

from saltgo_host import codec, dunders

# How many jobs keep their __context__.
MAX_JOB_CONTEXTS = 64


class Extension:
    """One imported file, after its __virtual__ has spoken."""

    def __init__(self, module: ModuleType, file_name: str) -> None:
        self.module = module
        self.name, self.declined = _ask_virtual(module, file_name)
        self.functions: Dict[str, Callable[..., Any]] = {}
        if self.declined:
            return
        names = vars(module)
        if inspect.isfunction(names.get("__init__")):
            names["__init__"](names["__opts__"])
        for attribute in names.get("__load__") or sorted(names):
            function = names[attribute]
            if not attribute.startswith("_") and _is_function_of(module, function):
                alias = names.get("__func_alias__", {}).get(attribute, attribute)
                for name in (self.name, *names.get("__virtual_aliases__", ())):
                    self.functions[f"{name}.{alias}"] = function

    def describe(self) -> Dict[str, object]:
        outputters = getattr(self.module, "__outputter__", {})
        functions = [
            _describe(name, function, outputters.get(name.rpartition(".")[2], ""))
            for name, function in self.functions.items()
        ]
        return {"name": self.name, "declined": self.declined, "functions": functions}


def _is_function_of(module: ModuleType, candidate: object) -> bool:
    """Tell a module's own functions, decorated or not, from its classes and imports."""
    if isinstance(candidate, functools.partial):
        return True
    if not callable(candidate) or inspect.isclass(candidate):
        return False
    is_own = getattr(candidate, "__module__", None) == module.__name__
    # A decorator from another file that does not use functools.wraps leaves a closure of its own.
    is_wrapper = inspect.isfunction(candidate) and "<locals>" in candidate.__qualname__
    return is_wrapper or is_own and inspect.isfunction(inspect.unwrap(candidate))


def _ask_virtual(module: ModuleType, file_name: str) -> Tuple[str, str]:
    """Return the module's name, and its reason if it declines to load."""
    virtual = getattr(module, "__virtual__", None)
    if virtual is None:
        return file_name, ""
    verdict, reason = virtual(), None
    if isinstance(verdict, tuple):
        verdict, reason = (*verdict, None)[:2]
    name: str = getattr(module, "__virtualname__", file_name)
    if not verdict:
        return name, f"'{file_name}' __virtual__ returned False" + (f": {reason}" if reason else "")
    return verdict if isinstance(verdict, str) else name, ""


def _describe(name: str, function: Callable[..., Any], outputter: str) -> Dict[str, object]:
    params: List[Dict[str, object]] = []
    doc = function.__doc__ or ""
    description: Dict[str, object] = {"name": name, "doc": doc, "outputter": outputter, "params": params}
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_POSITIONAL:
            description["varargs"] = parameter.name
        elif parameter.kind is parameter.VAR_KEYWORD:
            description["keywords"] = parameter.name
        else:
            required = parameter.default is parameter.empty
            params.append({
                "name": parameter.name,
                "required": required,
                "keyword_only": parameter.kind is parameter.KEYWORD_ONLY,
                "default": None if required else _showable(parameter.default),
            })  # fmt: skip
    return description


def _showable(default: object) -> object:
    if isinstance(default, (str, bytes, int, float, list, tuple, dict, type(None))):
        try:
            codec.pack(default)
            return default
        except (TypeError, ValueError):
            pass
    return repr(default)


class Library:
    """The extensions of one kind, as of one load. Files are imported when first asked for."""

    def __init__(self, source: Dict[str, Any]) -> None:
        self.kind: str = source["kind"]
        self._dirs: List[str] = source["dirs"] or []
        self._utils_dirs: List[str] = source["utils_dirs"] or []
        self._extensions: Dict[str, Extension] = {}
        self._utilities: Dict[str, Optional[ModuleType]] = {}
        self._importing: Dict[str, threading.RLock] = {}
        self.lasting_context: Dict[Any, Any] = {}
        self._job_contexts: "collections.OrderedDict[str, Dict[Any, Any]]" = collections.OrderedDict()
        self._forget_synced_utilities()

    def _forget_synced_utilities(self) -> None:
        importlib.invalidate_caches()
        sys.path += [folder for folder in self._utils_dirs if folder not in sys.path]
        prefixes = tuple(os.path.join(folder, "") for folder in self._utils_dirs)
        for name, module in list(sys.modules.items()):
            if (getattr(module, "__file__", None) or "").startswith(prefixes):
                sys.modules.pop(name, None)

    def context(self, job: Optional[str]) -> Dict[Any, Any]:
        """Return a job's __context__, which starts from what the extensions put there as they loaded."""
        if not job:
            return self.lasting_context
        if job not in self._job_contexts:
            self._job_contexts[job] = self.lasting_context.copy()
        self._job_contexts.move_to_end(job)
        if len(self._job_contexts) > MAX_JOB_CONTEXTS:
            self._job_contexts.popitem(last=False)
        return self._job_contexts[job]

    def extension(self, name: str) -> Extension:
        with self._importing.setdefault(name, threading.RLock()):
            if name not in self._extensions:
                module = self._import(self.kind, self._dirs, name)
                if module is None and self.kind == "renderers":
                    module = importlib.import_module("saltgo_host.render_" + name)
                if module is None:
                    raise ImportError(f"the file of extension {name} has gone")
                self._extensions[name] = Extension(module, name)
            return self._extensions[name]

    def _utility(self, name: str) -> Optional[ModuleType]:
        if name not in self._utilities:
            self._utilities[name] = self._import("utils", self._utils_dirs, name)
        return self._utilities[name]

    def _import(self, kind: str, dirs: List[str], name: str) -> Optional[ModuleType]:
        candidates = (os.path.join(folder, name) + end for folder in dirs for end in (".py", "/__init__.py"))
        path = next(filter(os.path.isfile, candidates), None)
        qualified = f"salt.loaded.ext.{kind}.{name}"
        spec = importlib.util.spec_from_file_location(qualified, path) if path else None
        if spec is None or spec.loader is None:
            return None
        module = importlib.util.module_from_spec(spec)
        vars(module).update(dunders.standard(), __utils__=dunders.Utilities(self._utility))
        vars(module)["__builtins__"] = dunders.CallGlobals(vars(builtins))
        for stale in [other for other in list(sys.modules) if other.startswith(qualified + ".")]:
            del sys.modules[stale]
        sys.modules[qualified] = module
        spec.loader.exec_module(module)
        # A file may have assigned these itself: defaults for its options, or placeholders for its linter.
        declared = vars(module)["__opts__"]
        vars(module).update(dunders.standard(declared if isinstance(declared, dict) else None))
        return module
