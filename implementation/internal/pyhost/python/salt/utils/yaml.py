"""Salt's YAML dialect, read and written by saltgo."""

from typing import IO, Any, Optional

from salt.exceptions import CommandExecutionError
from saltgo_host import channel


class YAMLError(Exception):
    pass


def safe_load(stream: Any) -> Any:
    text = stream.read() if hasattr(stream, "read") else stream
    try:
        return channel.request("yaml.load", data=text.decode() if isinstance(text, bytes) else text)
    except CommandExecutionError as error:
        raise YAMLError(str(error)) from None


def safe_dump(data: object, stream: Optional[IO[str]] = None, default_flow_style: Any = None) -> Any:
    text = channel.request("yaml.dump", data=data, flow=default_flow_style)
    if stream is None:
        return text
    stream.write(text)
    return None


load, dump = safe_load, safe_dump
