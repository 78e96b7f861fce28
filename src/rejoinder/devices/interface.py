"""The network interface by which the ranks on other machines can reach this one.

gloo listens at the address of the machine's own name, which Debian and Ubuntu map to loopback.
The other machines are then refused, and the rank that they were calling waits for hours.
"""

import fcntl
import os
import socket
import struct
from contextlib import suppress

import torch.distributed as dist

_GET_ADDRESS = 0x8915  # Linux's SIOCGIFADDR. A bare GPU image has no psutil.


def choose_interface(store: dist.Store, rank: int, size: int) -> None:  # type: ignore[name-defined]
    """Every rank takes part, as the master may learn its own address only from the others."""
    store.set(f"master_address/{rank}", _outside_address(os.environ["MASTER_ADDR"]))
    if os.environ.get("GLOO_SOCKET_IFNAME") or _outside_address(socket.gethostname()):
        return
    seen = (store.get(f"master_address/{other}").decode() for other in (rank, *range(size)))
    if (master := next(filter(None, seen), "")) and (name := _interface_towards(master)):
        os.environ["GLOO_SOCKET_IFNAME"] = name


def _outside_address(host: str) -> str:
    """Empty if the name is unknown, or stands for loopback."""
    try:
        address = socket.gethostbyname(host)
    except OSError:
        return ""
    return "" if address.startswith("127.") else address


def _interface_towards(address: str) -> str:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((address, 1))  # this only picks a route, and sends nothing
        own = socket.inet_aton(probe.getsockname()[0])
        for _, name in socket.if_nameindex():
            with suppress(OSError):  # it has no IPv4 address
                answer = fcntl.ioctl(probe, _GET_ADDRESS, struct.pack("40s", name.encode()))
                if answer[20:24] == own:
                    return name
    return ""
