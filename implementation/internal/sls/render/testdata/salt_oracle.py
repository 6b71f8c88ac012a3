"""An execution module through which real Salt answers many rendering cases in one salt-call."""

import copy
import importlib
import json
from collections.abc import Callable
from typing import Any

# Salt replaces these when it loads the module.
__salt__: Any = None
__opts__: Any = {}
__grains__: Any = None


def _answer(path: str, run: Callable[[Any], str]) -> list[dict[str, str]]:
    with open(path, encoding="utf-8") as file:
        cases = json.load(file)
    outcomes = []
    for case in cases:
        try:
            outcomes.append({"text": run(case)})
        except Exception as error:
            outcomes.append({"error": str(error).split("\n")[0] or type(error).__name__})
    return outcomes


def templates(path: str) -> list[dict[str, str]]:
    """Render each template in a JSON list."""
    render = __salt__["slsutil.renderer"]
    return _answer(path, lambda case: str(render(string=case, default_renderer="jinja")))


def pillars(path: str) -> list[dict[str, str]]:
    """Compile the pillar for each set of options in a JSON list."""
    pillar: Any = importlib.import_module("salt.pillar")

    def compile_one(options: Any) -> str:
        opts: Any = {**copy.deepcopy(__opts__), "pillar": {}, **options}
        override = options.get("override")
        compiler = pillar.Pillar(opts, dict(__grains__), opts["id"], None, pillar_override=override)
        return json.dumps(compiler.compile_pillar())

    return _answer(path, compile_one)
