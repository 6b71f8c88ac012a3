"""Accounts."""

import grp
import os
import pwd
from typing import List, Optional


def get_user() -> str:
    return pwd.getpwuid(os.geteuid()).pw_name


def get_uid(user: Optional[str] = None) -> Optional[int]:
    try:
        return pwd.getpwnam(user).pw_uid if user else os.geteuid()
    except KeyError:
        return None


def get_gid(group: Optional[str] = None) -> Optional[int]:
    try:
        return grp.getgrnam(group).gr_gid if group else os.getegid()
    except KeyError:
        return None


def get_group_list(user: str, include_default: bool = True) -> List[str]:
    primary = pwd.getpwnam(user).pw_gid
    ids = [gid for gid in os.getgrouplist(user, primary) if include_default or gid != primary]
    return sorted({grp.getgrgid(gid).gr_name for gid in ids})
