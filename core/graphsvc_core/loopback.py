"""Addresses that mean this machine."""

from ipaddress import ip_address


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return f".{host.lower().rstrip('.')}".endswith(".localhost")
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def is_here(host: str) -> bool:
    """Whether a connection to it stays on this machine, and so must not go through a proxy."""
    return is_loopback(host) or host in ("0.0.0.0", "::")
