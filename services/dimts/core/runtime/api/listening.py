"""Opens a port, or says plainly why it cannot."""

import os
import socket

from dimts.core.runtime.api.methods import PortError, host_and_port

GRACE_SECONDS = 5  # for requests in hand when a server stops


def bound(host: str, port: int) -> socket.socket:
    everywhere = host == "::" and socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=everywhere)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise PortError(f"cannot listen on {host_and_port(host, port)}: {cause}") from error
    # Accepted sockets inherit this. Without it a reply's body waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
