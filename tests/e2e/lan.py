"""Run in a new network namespace, which stands for a host on a LAN. Serves on that namespace's
loopback and LAN address, and prints which of them an open branch's root can reach. Its arguments
are the program, and more options for the branch."""

import json
import socket
import subprocess
import sys

LAN = "198.51.100.1"
# Makes the guest send packets for 127.0.0.9 out of its network device.
ROUTE_LOOPBACK = """
    echo 1 > /proc/sys/net/ipv4/conf/eth0/route_localnet
    ip addr flush dev lo; ip route add 127.0.0.9 via 10.0.2.100 dev eth0
"""


def coppice(*args, check=True):
    return subprocess.run([sys.argv[1], *args], check=check, stdout=sys.stderr).returncode


def reaches(address, listener):
    port = listener.getsockname()[1]
    return coppice("exec", "box", "--", "timeout", "2", "bash", "-c",
                   f": >/dev/tcp/{address}/{port}", check=False) == 0


subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
subprocess.run(["ip", "addr", "add", LAN, "dev", "lo"], check=True)
everywhere = socket.create_server(("0.0.0.0", 0))
coppice("branch", "box", "--open", *sys.argv[2:])
results = {"the LAN": reaches(LAN, everywhere),
           "the gateway": reaches("10.0.2.2", everywhere),
           "the resolver": reaches("10.0.2.3", everywhere)}
coppice("exec", "box", "--root", "--", "sh", "-ec", ROUTE_LOOPBACK)
results["a routed loopback"] = reaches("127.0.0.9", everywhere)
print(json.dumps(results))
