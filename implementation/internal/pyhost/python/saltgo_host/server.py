"""Takes calls from Go and runs each in a thread of its own."""

import ctypes
import inspect
import io
import os
import threading
import traceback
from typing import Any, BinaryIO, Dict, Tuple

import salt.exceptions
from saltgo_host import channel, logs
from saltgo_host.channel import Message
from saltgo_host.loader import Library

# Exceptions with which a function reports a failure, as opposed to crashing.
REPORTED = (salt.exceptions.SaltInvocationError, salt.exceptions.CommandExecutionError)
# A call may still name the load before the latest.
GENERATIONS_KEPT = 2


class Cancelled(BaseException):
    """Raised in a call's thread when its job is killed."""


class BadArguments(Exception):
    """The arguments do not fit the function's signature."""


_libraries: Dict[Tuple[str, int], Library] = {}
_threads: Dict[int, threading.Thread] = {}


def serve(inbox: BinaryIO, outbox: BinaryIO) -> None:
    for pipe in (inbox, outbox):
        os.set_inheritable(pipe.fileno(), False)
    threading.Thread(target=channel.write_forever, args=(outbox,), daemon=True).start()
    _let_threads_inherit_their_call()
    logs.forward()
    try:
        while (message := channel.receive(inbox)) is not None:
            if message["type"] == "cancel":
                _cancel(message["id"])
            else:
                _start(message)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)  # without waiting for the threads of extensions


def _let_threads_inherit_their_call() -> None:
    start = threading.Thread.start

    def start_in_call(self: threading.Thread) -> None:
        if not hasattr(self, "saltgo_call"):
            channel.work_for(self, channel.current_call())
        start(self)

    setattr(threading.Thread, "start", start_in_call)


def _library(message: Message) -> Library:
    source = message["source"]
    key = (repr(source), message["generation"])
    if key not in _libraries:
        for old in sorted(other for other in _libraries if other[0] == key[0])[:1 - GENERATIONS_KEPT]:
            del _libraries[old]
        _libraries[key] = Library(source)
    return _libraries[key]


def _start(message: Message) -> None:
    library = _library(message)
    job = message.get("job") if message["type"] == "call" else None
    thread = threading.Thread(target=_answer, args=(library, message), daemon=True)
    channel.work_for(thread, channel.Call(message["id"], library.kind, library.context(job)))
    _threads[message["id"]] = thread
    thread.start()


def _cancel(number: int) -> None:
    thread = _threads.get(number)
    if thread is not None and thread.ident is not None:
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), ctypes.py_object(Cancelled))


def _answer(library: Library, message: Message) -> None:
    answer: Message = {"type": "answer", "id": message["id"]}
    context = channel.current_call().data["context"]
    try:
        try:
            result = _run(library, message)
        finally:
            del _threads[message["id"]]
            retcode = context.pop("retcode", None)
            answer["retcode"] = int(retcode) if isinstance(retcode, int) else None
        channel.send({**answer, "value": result})
    except BaseException as error:
        channel.send({**answer, "error": _failure(error, reportable=message["type"] == "call")})


def _run(library: Library, message: Message) -> object:
    extension = library.extension(message["module"])
    if message["type"] == "load":
        return extension.describe()
    function = extension.functions[message["name"]]
    args, kwargs = message.get("args") or (), message.get("kwargs") or {}
    try:
        inspect.signature(function, follow_wrapped=False).bind(*args, **kwargs)
    except TypeError as misfit:
        raise BadArguments(f"{message['name']}() {misfit}") from None
    except ValueError:
        pass  # a callable with no signature checks for itself
    channel.current_call().globals = message.get("globals") or {}
    if library.kind != "renderers":
        return function(*args, **kwargs)
    # Between renderers, text is a file.
    given: Any = args
    source, *rest = given
    result = function(io.StringIO(source) if isinstance(source, str) else source, *rest, **kwargs)
    return result.getvalue() if isinstance(result, io.StringIO) else result


def _failure(error: BaseException, reportable: bool) -> Dict[str, Any]:
    text = _printable(str(error))
    if isinstance(error, BadArguments):
        return {"class": "TypeError", "message": text}
    for reported in REPORTED if reportable else ():
        if isinstance(error, reported):
            return {"class": reported.__name__, "message": text}
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(("saltgo:", "<frozen")):
        frames = frames.tb_next
    trace = "".join(traceback.format_exception(type(error), error, frames))
    return {"class": type(error).__name__, "message": text, "trace": _printable(trace)}


def _printable(text: str) -> str:
    return text.encode("utf-8", "replace").decode()
