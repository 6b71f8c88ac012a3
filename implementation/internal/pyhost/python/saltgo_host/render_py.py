"""The renderer py: a file whose run() returns data, or a template's text."""

import builtins
import linecache
from typing import IO, Any, Dict

from saltgo_host import dunders


class _Lazy(Dict[str, Any]):
    """A script's builtins. Grains, pillar and options are real dicts here, fetched when first named."""

    def __missing__(self, name: str) -> Any:
        bare = name[2:-2] if name.startswith("__") else name
        if bare in ("grains", "pillar", "opts"):
            return dunders.Data(bare).value()
        raise KeyError(name)


def script_globals(saltenv: str, sls: str) -> Dict[str, Any]:
    functions = dunders.Functions("salt")
    return {
        "__builtins__": _Lazy(vars(builtins)), "__name__": sls or "template", "__salt__": functions,
        "salt": functions, "__env__": saltenv, "saltenv": saltenv, "__sls__": sls, "sls": sls,
    }  # fmt: skip


def execute(source: str, path: str, names: Dict[str, Any]) -> None:
    linecache.cache[path] = (len(source), None, source.splitlines(True), path)
    names["__file__"] = path
    exec(compile(source, path, "exec"), names)


def render(data: IO[str], saltenv: str = "base", sls: str = "", /, tmplpath: str = "", **given: Any) -> Any:
    names = {**script_globals(saltenv, sls), **given}
    execute(data.read(), tmplpath, names)
    if not callable(names.get("run")):
        raise NameError("the file has no function run()")
    return names["run"]()
