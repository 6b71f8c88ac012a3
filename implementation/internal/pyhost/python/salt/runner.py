"""Runs runners."""

from typing import Any, Iterable, Mapping, Optional

from salt.client import CREDENTIALS
from saltgo_host import channel


class RunnerClient:
    def __init__(self, opts: Mapping[str, Any]) -> None:
        self.opts = opts

    def cmd(
        self,
        fun: str,
        arg: Optional[Iterable[object]] = None,
        pub_data: object = None,
        kwarg: Optional[Mapping[str, object]] = None,
        print_event: bool = True,
    ) -> Any:
        """Return a runner's result. Like salt-run, this reads name=value among the arguments."""
        return channel.request("runner.run", opts=self.opts, name=fun, args=arg, kwargs=kwarg)

    def cmd_sync(self, low: Mapping[str, Any], timeout: object = None) -> Any:
        """Run the runner that low names, with the credentials in it."""
        kwargs = dict(low)
        who = {name: kwargs.pop(name, None) for name in CREDENTIALS}
        fun, args = kwargs.pop("fun"), kwargs.pop("arg", None)
        kwargs.update(kwargs.pop("kwarg", {}))
        return channel.request("runner.run", opts=self.opts, name=fun, args=args, kwargs=kwargs, **who)


Runner = RunnerClient
