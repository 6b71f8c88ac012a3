"""Salt's loaders. Functions run where the extension does, whatever options they are asked for with."""

import functools
from typing import Any, Callable, Dict, Mapping, Optional

from saltgo_host import channel, dunders

_KINDS = "glob pcre list grain grain_pcre pillar pillar_pcre pillar_exact ipcidr compound nodegroup".split()


def _match(
    kind: str,
    own: Mapping[str, Any],
    tgt: object,
    *rest: Any,
    opts: Optional[Mapping[str, Any]] = None,
    minion_id: Optional[str] = None,
    delimiter: str = ":",
    nodegroups: object = None,
) -> bool:
    for given in rest:  # Salt's matchers differ in what follows the target
        if isinstance(given, Mapping) and kind == "nodegroup" and nodegroups is None:
            nodegroups = given
        elif isinstance(given, Mapping):
            opts = given
        elif given and kind.startswith(("grain", "pillar")):
            delimiter = given
        elif given:
            minion_id = given
    opts = opts or own
    matched = channel.request(
        "target.match", tgt=tgt, kind=kind, delimiter=delimiter, id=minion_id or opts.get("id"),
        grains=opts.get("grains"), pillar=opts.get("pillar"), nodegroups=nodegroups or opts.get("nodegroups"),
    )  # fmt: skip
    return bool(matched)


def matchers(opts: Mapping[str, Any], **_: object) -> Dict[str, Callable[..., bool]]:
    return {f"{kind}_match.match": functools.partial(_match, kind, opts) for kind in _KINDS}


def minion_mods(opts: object, *_: object, **__: object) -> dunders.Functions:
    return dunders.Functions("salt")


def raw_mod(opts: object, name: str, functions: object, **_: object) -> Dict[str, Callable[..., Any]]:
    table = dunders.Functions("salt")
    return {full: table[full] for full in table if full.startswith(name + ".")}


def states(opts: object, *_: object, **__: object) -> dunders.Functions:
    return dunders.Functions("states")


def runner(opts: object, *_: object, **__: object) -> dunders.Functions:
    return dunders.Functions("runners")


def utils(opts: object, *_: object, **__: object) -> dunders.Utilities:
    return dunders.Utilities(lambda name: None)


def grains(opts: object, *_: object, **__: object) -> Dict[str, Any]:
    return dunders.Data("grains").copy()
