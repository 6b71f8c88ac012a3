"""What returners share."""

from typing import Any, Dict, Mapping, Optional


def get_returner_options(
    virtualname: str, ret: Optional[Mapping[str, Any]] = None, attrs: Any = None, **kwargs: Any
) -> Dict[str, Any]:
    """Look up a returner's options.

    attrs maps each name wanted to its option. The job's ret_kwargs come first, then the
    alternative configuration that its ret_config names, then the returner's own, then defaults.
    """
    ret, functions, opts = ret or {}, kwargs.get("__salt__", {}), kwargs.get("__opts__", {})
    sections = [f"{ret['ret_config']}.{virtualname}"] if ret.get("ret_config") else []
    sections.append(virtualname)

    def option(name: str) -> Any:
        found = functions["config.option"](name) if "config.option" in functions else opts.get(name)
        return None if found == "" else found

    def lookup(attr: str) -> Any:
        for section in sections:
            found, nested = option(f"{section}.{attr}"), option(section)
            if found is None and isinstance(nested, Mapping):
                found = nested.get(attr)
            if found is not None:
                return found
        return None

    options = dict(kwargs.get("defaults") or {})
    for name, attr in (attrs or {}).items():
        found = lookup(attr)
        if found is not None:
            options[name] = found
    return {**options, **(ret.get("ret_kwargs") or {})}
