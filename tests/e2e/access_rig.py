"""What the tests of ssh and of ports share."""

import contextlib
import socket
import socketserver
import threading

from harness import PATIENCE, wait_until

# Perl is in every Debian. It sends back what it got, in capitals, once the client has finished.
SERVER = r"""
use IO::Socket::IP; $SIG{CHLD} = "IGNORE"; $0 = "shouter";
$s = IO::Socket::IP->new(LocalHost => $ARGV[0], LocalPort => $ARGV[1], Listen => 200,
                         ReuseAddr => 1, GetAddrInfoFlags => 0) or die $@;
exit if fork; open STDOUT, ">/dev/null"; open STDERR, ">/dev/null";
while ($c = $s->accept) {
    if (fork) { close $c; next }
    close $s; read $c, $first, 1;
    if ($first eq "*") { 1 while print $c "y" x 65536; exit }
    local $/; print $c uc($first . <$c>); exit;
}
"""
CLIENT = r"""
use IO::Socket::IP; local $/;
$c = IO::Socket::IP->new(PeerHost => "localhost", PeerPort => $ARGV[0]) or die "refused\n";
print $c <STDIN>; shutdown $c, 1; print <$c>;
"""


def serve_in(coppice, branch, port, address="127.0.0.1"):
    coppice("exec", branch, "--", "setsid", "-w", "perl", "-e", SERVER, address, port)


def ask_in(coppice, branch, port, text="ping"):
    """What a client in the branch gets from its own loopback; nothing if it is turned away."""
    return coppice("exec", branch, "--", "perl", "-e", CLIENT, port, input=text, status=None).stdout


def ask(port, data=b"ping"):
    """What a client on the host gets; None if it is turned away."""
    try:
        with socket.create_connection(("127.0.0.1", port), PATIENCE) as client:
            client.sendall(data)
            client.shutdown(socket.SHUT_WR)
            return client.makefile("rb").read()
    except TimeoutError:
        raise
    except OSError:
        return None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def host_server():
    """The port of a server on the host's loopback, which sends back what it got, reversed."""
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                self.wfile.write(self.rfile.read()[::-1])

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 200

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def ssh_settings(coppice):
    """Options for ssh, scp and sftp. They would read the real user's settings, whatever HOME is."""
    coppice("ssh-config", "--install")
    return ["-F", coppice.cwd / ".ssh/config"]


def check_access(coppice, branch):
    """ssh, a forward and a grant, in short: for the tests of each engine."""
    ssh = ["ssh", *ssh_settings(coppice)]
    assert coppice.run(*ssh, f"{branch}.coppice", "id -un; cat", input="x").stdout == "agentuser\nx"
    assert "/dev/pts/" in coppice.run(*ssh, "-tt", f"{branch}.coppice", "tty").stdout
    serve_in(coppice, branch, 7001)
    port = int(coppice("port", "forward", branch, 7001).stdout.rpartition(":")[2])
    assert ask(port, b"x" * 1000000) == b"X" * 1000000
    with host_server() as granted:
        coppice("port", "grant", branch, granted, 7002)
        assert ask_in(coppice, branch, 7002) == "gnip"
        coppice("port", "revoke", branch, granted)
    coppice("port", "close", branch, 7001)
    wait_until(lambda: [row["port"] for row in coppice.json("port", "list", branch)] == [7001])
