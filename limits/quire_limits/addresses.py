"""Which URLs and addresses HTTPS may reach. Pure functions: nothing here touches the network."""

from collections.abc import Iterable
from ipaddress import IPv6Address, ip_address, ip_network

# On top of `is_global`, whose list depends on the Python version.
_NOT_PUBLIC = tuple(
    map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "3fff::/20"))
)
_IPV6_UNICAST = ip_network("2000::/3")  # Outside it lie NAT64, site-local and IPv4-compatible.
HTTPS_PORT = 443


def is_public(address: str) -> bool:
    try:
        parsed = ip_address(address)
    except ValueError:
        return False
    if isinstance(parsed, IPv6Address):
        if parsed.ipv4_mapped:
            return is_public(str(parsed.ipv4_mapped))
        if parsed not in _IPV6_UNICAST:
            return False
    if parsed.is_multicast or any(parsed in network for network in _NOT_PUBLIC):
        return False
    return parsed.is_global


def is_named(host: str, port: int, allow_hosts: Iterable[str]) -> bool:
    """Tell whether the operator named this host, with this port or with none."""
    spellings = {host, f"{host}:{port}"} if ":" not in host else {f"[{host}]", f"[{host}]:{port}"}
    return any(entry.lower() in spellings for entry in allow_hosts)
