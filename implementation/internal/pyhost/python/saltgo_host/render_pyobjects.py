"""The renderer pyobjects: states are declared by calls such as File.managed("/etc/motd", contents="hi")."""

import re
from typing import IO, Any, Callable, Dict, List, Optional, Tuple

from saltgo_host import dunders
from saltgo_host.render_py import execute, script_globals

REQUISITES = [
    kind + ending
    for kind in ("require", "watch", "use", "listen", "onchanges", "onfail")
    for ending in ("", "_in")
]
IMPORT = re.compile(r"^\s*(?:import\s+(salt://\S+)|from\s+(salt://\S+)\s+import\s+(.+?))\s*$", re.MULTILINE)
MAX_IMPORT_DEPTH = 20


class Run:
    """The states of one file."""

    def __init__(self) -> None:
        self.states: Dict[str, Dict[str, List[Any]]] = {}
        self.extensions: Dict[str, Dict[str, List[Any]]] = {}
        self.includes: List[str] = []
        self.enclosing: List["Reference"] = []
        self.muted = False

    def data(self) -> Dict[str, Any]:
        extras = {"include": self.includes, "extend": self.extensions}
        return {**self.states, **{key: item for key, item in extras.items() if item}}


class Extended(str):
    """The ID of a state to extend."""


class Reference:
    """Names a state in a requisite. In a with statement, the states inside require it."""

    def __init__(self, run: Run, module: str, name: str, kind: str = "require") -> None:
        self.run, self.module, self.name, self.kind = run, module, str(name), kind

    def __call__(self) -> Dict[str, str]:
        return {self.module: self.name}

    def __enter__(self) -> None:
        self.run.enclosing.append(self)

    def __exit__(self, *_: object) -> None:
        self.run.enclosing.pop()


class Module:
    """File, Pkg and so on."""

    def __init__(self, run: Run, name: str) -> None:
        self._run, self._name = run, name

    def __call__(self, name: str, requisite: str = "require") -> Reference:
        return Reference(self._run, self._name, name, requisite)

    def __getattr__(self, function: str) -> Callable[..., Reference]:
        return lambda name, /, **arguments: self._declare(function, name, arguments)

    def _declare(self, function: str, name: str, arguments: Dict[str, Any]) -> Reference:
        run = self._run
        for kind in REQUISITES:
            given = arguments.get(kind, [])
            references = [*(given if isinstance(given, list) else [given])]
            references += [outer for outer in run.enclosing if outer.kind == kind]
            if references:
                arguments[kind] = [item() if isinstance(item, Reference) else item for item in references]
        if not run.muted:
            table = run.extensions if isinstance(name, Extended) else run.states
            declared, full = table.setdefault(str(name), {}), f"{self._name}.{function}"
            if full in declared:
                raise ValueError(f"A state with id '{name}', type '{full}' exists")
            declared[full] = [{key: arguments[key]} for key in sorted(arguments)]
        return Reference(run, self._name, name)


class Names(Dict[str, Any]):
    """A file's builtins, which make a Module of any other name in CamelCase."""

    def __init__(self, run: Run, standard: Dict[str, Any]) -> None:
        super().__init__(standard)
        self._run, self._standard = run, standard

    def __missing__(self, name: str) -> Any:
        if name[:1].isupper():
            return Module(self._run, re.sub(r"(?<=.)([A-Z])", r"_\1", name).lower())
        return self._standard[name]


def _map_class(functions: dunders.Functions) -> type:
    class Choosing(type):
        """Gives a Map the attributes of its inner classes that the grains select, then those of pillar."""

        def __init__(cls, name: str, bases: Tuple[type, ...], members: Dict[str, Any]) -> None:
            super().__init__(name, bases, members)
            inner = [item for item in members.values() if isinstance(item, type)]
            order = list(members.get("priority", ()))
            inner.sort(key=lambda item: order.index(_grain(item)) if _grain(item) in order else -1)
            chosen: Dict[str, Any] = {}
            for item in inner:
                if functions["grains.get"](_grain(item)) == getattr(item, "__match__", item.__name__):
                    chosen.update({key: v for key, v in vars(item).items() if not key.startswith("_")})
            if "merge" in members:
                chosen.update(functions["pillar.get"](members["merge"]) or {})
            for key, setting in chosen.items():
                setattr(cls, key, setting)

    return Choosing("Map", (), {})


def _grain(choice: type) -> str:
    return str(getattr(choice, "__grain__", "os_family"))


def _evaluate(run: Run, source: str, path: str, saltenv: str, sls: str, depth: int) -> Dict[str, Any]:
    if depth > MAX_IMPORT_DEPTH:
        raise ImportError(f"{path} is imported more than {MAX_IMPORT_DEPTH} deep")
    names = script_globals(saltenv, sls)
    functions = names["salt"]
    names.update(
        __builtins__=Names(run, names["__builtins__"]), Map=_map_class(functions), extend=Extended,
        include=lambda *more: run.includes.extend(() if run.muted else more),
        **{name: functions[name + ".get"] for name in ("pillar", "grains", "mine", "config")},
    )  # fmt: skip

    def load(statement: "re.Match[str]") -> str:
        url, wanted = statement[1] or statement[2], statement[3]
        text: Optional[str] = functions["cp.get_file_str"](url, saltenv)
        if not isinstance(text, str):
            raise ImportError(f"Could not find the file '{url}'")
        muted, run.muted = run.muted, True
        imported = _evaluate(run, text, url, saltenv, sls, depth + 1)
        run.muted = muted
        if not wanted:
            names[url.rpartition("/")[2].partition(".")[0]] = type("Imported", (), {})()
            vars(names[url.rpartition("/")[2].partition(".")[0]]).update(imported)
        for item in wanted.split(",") if wanted else ():
            name, _, alias = item.strip().partition(" as ")
            names[alias.strip() or name] = imported[name]
        return ""

    execute(IMPORT.sub(load, source), path, names)
    return names


def render(data: IO[str], saltenv: str = "base", sls: str = "", /, tmplpath: str = "", **_: Any) -> Any:
    run = Run()
    _evaluate(run, data.read(), tmplpath, saltenv, sls, 0)
    return run.data()
