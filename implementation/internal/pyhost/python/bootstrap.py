"""Makes the host's sources, which arrive over a pipe, importable, and starts the host."""

import importlib
import linecache
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import BinaryIO, Dict


class EmbeddedFinder:
    """Serves saltgo_host and salt. It comes first, so a Salt installed on the machine is never half used."""

    def __init__(self, sources: Dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name.partition(".")[0] not in ("salt", "saltgo_host") or name.startswith("salt.loaded."):
            return None
        stem = name.replace(".", "/")
        for file in (stem + "/__init__.py", stem + ".py"):
            if file in self.sources:
                is_package = file.endswith("/__init__.py")
                return ModuleSpec(name, self, origin=file, is_package=is_package)  # type: ignore[arg-type]
        if name.count(".") == 2 and name.startswith(("salt.modules.", "salt.states.")):
            return ModuleSpec(name, self, origin="saltgo_host/forwarding.py")  # type: ignore[arg-type]
        raise ImportError(f"{name} is not available to extensions in saltgo", name=name)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        source, label = self.sources[module.__spec__.origin], "saltgo:" + module.__spec__.origin
        linecache.cache[label] = (len(source), None, source.splitlines(True), label)
        exec(compile(source, label, "exec"), module.__dict__)


def start(inbox: BinaryIO, sources: Dict[str, str]) -> None:
    # -c puts the working directory on the path, where a stray file could shadow a library.
    sys.path[:] = [entry for entry in sys.path if entry]
    sys.meta_path.insert(0, EmbeddedFinder(sources))
    importlib.import_module("saltgo_host.server").serve(inbox, open(4, "wb"))
