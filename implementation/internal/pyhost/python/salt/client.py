"""Runs execution functions: on this machine with Caller, and on minions with LocalClient."""

import os
from typing import Any, Dict, Iterable, Iterator, List, Mapping, Optional

from salt.exceptions import CommandExecutionError, SaltClientError, SaltInvocationError
from saltgo_host import channel

CREDENTIALS = ("token", "eauth", "username", "password")
PUBLICATION_OPTIONS = ("delimiter", "metadata", "ret_config", "ret_kwargs")
DISPLAY_OPTIONS = ("verbose", "show_jid", "show_timeout")


def _ask(service: str, /, **arguments: object) -> Any:
    try:
        return channel.request(service, **arguments)
    except CommandExecutionError as error:
        raise SaltClientError(str(error)) from None


class Caller:
    """Does what salt-call does, with the given minion configuration."""

    def __init__(self, c_path: str = "/etc/salt/minion", mopts: Optional[Mapping[str, Any]] = None) -> None:
        self.opts = mopts or _ask("config.minion", path=os.fspath(c_path))
        self._handle = channel.Handle(_ask("caller.open", path=os.fspath(c_path), opts=mopts or None))

    def cmd(self, fun: str, /, *args: object, **kwargs: object) -> Any:
        return channel.request("caller.call", handle=self._handle.number, name=fun, args=args, kwargs=kwargs)

    function = cmd

    def destroy(self) -> None:
        self._handle.close()


class LocalClient:
    """Does what the salt command does, with the given master configuration."""

    def __init__(
        self, c_path: str = "/etc/salt/master", mopts: Optional[Mapping[str, Any]] = None, **tuning: object
    ) -> None:
        self.opts = mopts or _ask("config.master", path=os.fspath(c_path))

    def __enter__(self) -> "LocalClient":
        return self

    def __exit__(self, *exception: object) -> None:
        self.destroy()

    def destroy(self) -> None:
        """Nothing stays open between calls."""

    def _job(
        self,
        tgt: object,
        fun: object,
        arg: Iterable[object] = (),
        timeout: Optional[float] = None,
        tgt_type: str = "glob",
        ret: str = "",
        jid: str = "",
        kwarg: Optional[Mapping[str, object]] = None,
        **options: object,
    ) -> Dict[str, object]:
        arguments: List[object] = [*arg, *([dict(kwarg, __kwarg__=True)] if kwarg else [])]
        job: Dict[str, object] = {
            "opts": self.opts, "tgt": tgt, "fun": fun, "arg": arguments, "timeout": timeout, "ret": ret,
            "jid": jid, "tgt_type": options.pop("expr_form", tgt_type),
            "options": {name: options.pop(name) for name in PUBLICATION_OPTIONS if name in options},
        }  # fmt: skip
        job.update({name: options.pop(name, None) for name in (*CREDENTIALS, "gather_job_timeout")})
        for name in options.keys() - DISPLAY_OPTIONS:
            raise SaltInvocationError(f"LocalClient's argument '{name}' is not available in saltgo")
        return job

    def _returns(self, job: Dict[str, object]) -> Iterator[Dict[str, Any]]:
        number = _ask("local.start", **job)
        if number is None:
            return
        handle = channel.Handle(number)
        try:
            while (result := _ask("local.next", handle=number)) is not None:
                yield result
        finally:
            handle.close()

    def cmd(self, *args: Any, full_return: bool = False, **kwargs: Any) -> Dict[str, Any]:
        """Return each minion's result, and False for one that did not answer."""
        return {
            result["id"]: False if result["silent"] else _full(result) if full_return else result["ret"]
            for result in self._returns(self._job(*args, **kwargs))
        }

    def cmd_full_return(self, *args: Any, **kwargs: Any) -> Dict[str, Any]:
        return {minion: full for each in self.cmd_iter(*args, **kwargs) for minion, full in each.items()}

    def cmd_iter(self, *args: Any, **kwargs: Any) -> Iterator[Dict[str, Any]]:
        for result in self._returns(self._job(*args, **kwargs)):
            if not result["silent"]:
                yield {result["id"]: _full(result)}

    cmd_iter_no_block = cmd_iter

    def cmd_async(self, tgt: object, fun: object, arg: Any = (), tgt_type: str = "glob", **more: Any) -> Any:
        """Return the job's id, or 0 if no minion matched."""
        return self.run_job(tgt, fun, arg, tgt_type, **more).get("jid", 0)

    def run_job(self, tgt: object, fun: object, arg: Any = (), tgt_type: str = "glob", **kwargs: Any) -> Any:
        return _ask("local.publish", **self._job(tgt, fun, arg, tgt_type=tgt_type, **kwargs))


def _full(result: Dict[str, Any]) -> Dict[str, Any]:
    full = {name: result[name] for name in ("ret", "retcode", "jid")}
    return {**full, "out": result["out"]} if result["out"] else full


def get_local_client(
    c_path: str = "/etc/salt/master", mopts: Optional[Mapping[str, Any]] = None, **tuning: object
) -> LocalClient:
    return LocalClient(c_path, mopts)
