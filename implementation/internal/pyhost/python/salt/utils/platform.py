"""Which system this is. saltgo runs on Linux only, and has no proxy minions."""


def is_linux() -> bool:
    return True


def is_windows() -> bool:
    return False


is_aix = is_darwin = is_freebsd = is_junos = is_netbsd = is_openbsd = is_windows
is_proxy = is_smartos = is_sunos = is_windows
