"""This machine's addresses, and arithmetic on addresses."""

import ipaddress
import socket
from typing import Any, Callable

from saltgo_host import dunders

# These are the execution functions of the module network.
_FORWARDED = "interfaces interface interface_ip ip_addrs ip_addrs6 subnets subnets6 hw_addr calc_net".split()


def __getattr__(name: str) -> Callable[..., Any]:
    full = "network." + ("interfaces" if name == "linux_interfaces" else name)
    if full.partition(".")[2] not in _FORWARDED:
        raise AttributeError(f"salt.utils.network.{name} is not available to extensions in saltgo")
    return lambda *args, **kwargs: dunders.Functions("salt")[full](*args, **kwargs)


def _version(text: str, parse: Callable[[str], Any] = ipaddress.ip_address) -> int:
    try:
        return int(parse(text).version)
    except ValueError:
        return 0


def is_ip(ip_addr: str) -> bool:
    return _version(ip_addr) != 0


def is_ipv4(ip_addr: str) -> bool:
    return _version(ip_addr) == 4


def is_ipv6(ip_addr: str) -> bool:
    return _version(ip_addr) == 6


def is_subnet(cidr: str) -> bool:
    return _version(cidr, ipaddress.ip_network) != 0


def is_ipv4_subnet(cidr: str) -> bool:
    return _version(cidr, ipaddress.ip_network) == 4


def is_ipv6_subnet(cidr: str) -> bool:
    return _version(cidr, ipaddress.ip_network) == 6


def in_subnet(cidr: str, addr: Any = None) -> bool:
    if not is_subnet(cidr):
        return False
    if addr is None:
        addr = __getattr__("ip_addrs")() + __getattr__("ip_addrs6")()
    network = ipaddress.ip_network(cidr)
    return any(ipaddress.ip_address(one) in network for one in ([addr] if isinstance(addr, str) else addr))


def ip_in_subnet(addr: str, cidr: str) -> bool:
    return in_subnet(cidr, addr)


def get_net_size(mask: str) -> int:
    return ipaddress.ip_network(f"0.0.0.0/{mask}").prefixlen


def cidr_to_ipv4_netmask(cidr_bits: object) -> str:
    return str(ipaddress.ip_network(f"0.0.0.0/{cidr_bits}").netmask)


def ip_to_host(ip: str) -> "str | None":
    try:
        return socket.gethostbyaddr(ip)[0]
    except OSError:
        return None


def host_to_ips(host: str) -> Any:
    try:
        return [entry[4][0] for entry in socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)]
    except OSError:
        return None


get_fqhostname = socket.getfqdn
