"""Reads configuration files, with defaults, includes and root_dir applied."""

import os
from typing import Any, Dict

from saltgo_host import channel


def master_config(path: str, env_var: str = "SALT_MASTER_CONFIG") -> Dict[str, Any]:
    return _read("config.master", path, env_var)


def client_config(path: str, env_var: str = "SALT_CLIENT_CONFIG") -> Dict[str, Any]:
    return _read("config.master", path, env_var)


def minion_config(path: str, env_var: str = "SALT_MINION_CONFIG") -> Dict[str, Any]:
    return _read("config.minion", path, env_var)


def _read(service: str, path: str, env_var: str) -> Dict[str, Any]:
    return dict(channel.request(service, path=os.environ.get(env_var) or os.fspath(path)))
