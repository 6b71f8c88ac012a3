"""The body of each salt.modules.NAME and salt.states.NAME, whose functions are in __salt__ or __states__."""

from typing import Any, Callable

from saltgo_host import dunders

# Salt's files that are named otherwise than the module that they provide.
_PROVIDES = {
    "cmdmod": "cmd", "aptpkg": "pkg", "yumpkg": "pkg", "systemd_service": "service", "useradd": "user",
    "groupadd": "group", "linux_shadow": "shadow", "linux_sysctl": "sysctl", "mod_random": "random",
    "dockermod": "docker", "ini_manage": "ini", "localemod": "locale", "debconfmod": "debconf",
    "virtualenv_mod": "virtualenv", "logmod": "log",
}  # fmt: skip
# What grains call, since they have no __salt__ in Salt.
_QUIET = {"_run_quiet": "run", "_run_all_quiet": "run_all", "_retcode_quiet": "retcode"}


def __getattr__(name: str) -> Callable[..., Any]:
    _, kind, file = __name__.split(".")
    module = _PROVIDES.get(file, file)
    functions = dunders.Functions("salt" if kind == "modules" else "states")
    quiet = module == "cmd" and name in _QUIET
    full = f"{module}.{_QUIET[name] if quiet else name.rstrip('_')}"
    if name.startswith("__") or full not in functions:
        raise AttributeError(f"{__name__}.{name} is not available to extensions in saltgo")

    def call(*args: object, **kwargs: object) -> Any:
        if quiet:
            kwargs = {"output_loglevel": "quiet", "ignore_retcode": True, **kwargs}
        return functions[full](*args, **kwargs)

    call.__name__ = name
    return call
