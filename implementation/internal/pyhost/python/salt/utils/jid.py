"""Job ids."""

import datetime


def gen_jid(opts: object = None) -> str:
    return datetime.datetime.now(datetime.timezone.utc).strftime("%Y%m%d%H%M%S%f")


def is_jid(jid: object) -> bool:
    return isinstance(jid, str) and len(jid) >= 20 and jid[:20].isdigit() and jid[20:21] in ("", "_")
