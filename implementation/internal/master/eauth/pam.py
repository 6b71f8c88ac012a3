"""Checks one login with the system's libpam.

Reads a service, a name and a password, separated by NUL bytes, and prints one JSON object.
"""

import ctypes
import grp
import json
import os
import pwd
import sys
from typing import Any, Dict, List

# From security/_pam_types.h.
SUCCESS = 0
PROMPT_ECHO_OFF = 1
PROMPT_ECHO_ON = 2
DISALLOW_NULL_AUTHTOK = 1
BUF_ERR = 5
FAIL_DELAY = 10


class Message(ctypes.Structure):
    _fields_ = [("style", ctypes.c_int), ("text", ctypes.c_char_p)]


class Response(ctypes.Structure):
    _fields_ = [("text", ctypes.c_void_p), ("code", ctypes.c_int)]


Messages = ctypes.POINTER(ctypes.POINTER(Message))
Converse = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_int, Messages, ctypes.POINTER(ctypes.c_void_p), ctypes.c_void_p
)
Delay = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_uint, ctypes.c_void_p)


class Conversation(ctypes.Structure):
    _fields_ = [("converse", Converse), ("data", ctypes.c_void_p)]


def groups_of(user: str) -> List[str]:
    """Asks the name service, so that the groups of a directory count too."""
    try:
        account = pwd.getpwnam(user)
    except KeyError:
        return []
    names = set()
    for gid in os.getgrouplist(account.pw_name, account.pw_gid):
        try:
            names.add(grp.getgrgid(gid).gr_name)
        except KeyError:
            continue
    return sorted(names)


def check(service: bytes, user: bytes, password: bytes) -> Dict[str, Any]:
    libc, pam = ctypes.CDLL(None), ctypes.CDLL("libpam.so.0", ctypes.RTLD_GLOBAL)
    libc.calloc.restype = libc.strdup.restype = ctypes.c_void_p
    libc.calloc.argtypes = [ctypes.c_size_t, ctypes.c_size_t]
    pam.pam_strerror.restype = ctypes.c_char_p
    answer: Dict[str, Any] = {}

    def converse(count: int, messages: Any, out: Any, _: Any) -> int:
        # libpam frees the responses.
        out[0] = libc.calloc(count, ctypes.sizeof(Response))
        if not out[0]:
            return BUF_ERR
        responses = ctypes.cast(out[0], ctypes.POINTER(Response))
        for i in range(count):
            reply = {PROMPT_ECHO_OFF: password, PROMPT_ECHO_ON: user}.get(messages[i].contents.style)
            if reply is not None:
                responses[i].text = libc.strdup(reply)
        return SUCCESS

    def note_delay(_status: int, microseconds: int, _: Any) -> None:
        """The master does the waiting, so that a failed login holds no process."""
        answer["delay"] = microseconds

    handle, conversation, delay = ctypes.c_void_p(), Conversation(Converse(converse), None), Delay(note_delay)
    status = pam.pam_start(service, user, ctypes.byref(conversation), ctypes.byref(handle))
    if status == SUCCESS:
        pam.pam_set_item(handle, FAIL_DELAY, delay)
        status = pam.pam_authenticate(handle, DISALLOW_NULL_AUTHTOK)
    if status == SUCCESS:
        status = pam.pam_acct_mgmt(handle, DISALLOW_NULL_AUTHTOK)
    answer["accepted"] = status == SUCCESS
    answer["reason"] = pam.pam_strerror(handle, status).decode(errors="replace")
    pam.pam_end(handle, status)
    if status == SUCCESS:
        answer["groups"] = groups_of(os.fsdecode(user))
    return answer


def main() -> None:
    # A module that prints must not reach the answer.
    with os.fdopen(os.dup(1), "w") as out:
        os.dup2(2, 1)
        json.dump(check(*sys.stdin.buffer.read().split(b"\0")), out)


main()
