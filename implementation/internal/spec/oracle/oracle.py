"""Answer the differential specs with Python's own jinja2 and PyYAML.

Usage: oracle.py jinja|dump|load|fnmatch < request.json. Prints one {"text"} or {"error"} for each case.
"""

import fnmatch
import importlib
import json
import sys
import warnings
from collections.abc import Callable
from typing import Any

# Loaded by name, so that checking the types of this file needs no stubs.
jinja2: Any = importlib.import_module("jinja2")
sandbox: Any = importlib.import_module("jinja2.sandbox")
yaml: Any = importlib.import_module("yaml")


def render(request: Any, case: Any) -> str:
    environment = sandbox.SandboxedEnvironment(
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
        loader=jinja2.DictLoader(request["library"]),
        optimized=False,
        **request["options"],
    )
    environment.globals.update(json.loads(request["variables"]))
    return str(environment.from_string(case).render())


def dump(_: Any, case: Any) -> str:
    return str(yaml.dump(json.loads(case["value"]), Dumper=yaml.CSafeDumper, **case["options"]))


def load(_: Any, case: Any) -> str:
    return repr(yaml.load(case, Loader=yaml.CSafeLoader))


def glob(request: Any, case: Any) -> str:
    return "".join(str(int(fnmatch.fnmatchcase(name, case))) for name in request["names"])


def attempt(function: Callable[[Any, Any], str], request: Any, case: Any) -> dict[str, str]:
    try:
        return {"text": function(request, case)}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    asked = json.load(sys.stdin)
    chosen = {"jinja": render, "dump": dump, "load": load, "fnmatch": glob}[sys.argv[1]]
    json.dump([attempt(chosen, asked, case) for case in asked["cases"]], sys.stdout)
