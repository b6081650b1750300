"""curl in a branch, beside curl on the host, both against a local nginx."""

import json
import os
import socket
import statistics
import subprocess

from access_rig import free_port
from bench_terminal import Screen
from harness import PROGRAM, wait_until
from internet import Internet
from measure import medians, seconds

TUNNELLED, INTERCEPTED, IN_HTTP2 = "web.example.test", "api.openai.com", "api.anthropic.com"
CURL = ["curl", "-fsSk", "-o", "/dev/null"]
NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; keepalive_requests 100000; root .;
    ssl_certificate {mock.ca}; ssl_certificate_key {mock.key}; ssl_protocols TLSv1.3;
    server {{ listen 127.0.0.1:{plain}; listen 127.0.0.1:{secure} ssl; }}
    server {{ listen 127.0.0.1:{multiplexed} ssl http2; }}
}}"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def measure(coppice, report, plain, secure, multiplexed):
    inside = [PROGRAM, "exec", "box", "--"]

    def figures(prefix, url, variable):
        shown = coppice.run(*prefix, *CURL, "-w", f"%{{{variable}}}\n", url)
        return [float(figure) for figure in shown.stdout.split()]

    def speed(prefix, origin):
        return lambda: figures(prefix, f"{origin}/big", "speed_download")[0] / 1e6

    def latency(prefix, origin):
        return lambda: 1000 * statistics.median(
            figures(prefix, f"{origin}/small?[1-500]", "time_total"))

    direct = f"https://127.0.0.1:{secure}"
    for what, host, beside in (("", INTERCEPTED, direct),
                               (" in HTTP/2", IN_HTTP2, f"https://127.0.0.1:{multiplexed}")):
        ours, theirs = medians(5, latency(inside, f"https://{host}"), latency([], beside))
        report.line(f"a warm intercepted request{what}: ms added",
                    f"{ours:.2f} ms; direct {theirs:.2f} ms", ours - theirs, most=1)
        ours, theirs = medians(5, speed(inside, f"https://{host}"), speed([], beside))
        report.line(f"intercepted download{what}, against direct",
                    f"{ours:.0f} MB/s; {theirs:.0f} MB/s", ours / theirs)
    for what, origin, beside in (("tunnelled TLS", f"https://{TUNNELLED}", direct),
                                 ("plain HTTP", f"http://{TUNNELLED}",
                                  f"http://127.0.0.1:{plain}")):
        ours, theirs = medians(5, speed(inside, origin), speed([], beside))
        report.line(f"{what} download, against direct", f"{ours:.0f} MB/s; {theirs:.0f} MB/s",
                    ours / theirs, least=0.5)

    screen = Screen(coppice, PROGRAM, "attach", "box")

    def typing(prefix, origin):
        def during_download():
            with subprocess.Popen([*prefix, *CURL, f"{origin}/big"],
                                  env=coppice.env, stdin=subprocess.DEVNULL) as download:
                echoes = []
                while download.poll() is None:
                    # Never erased: on a busy machine an erasure and the next key would cancel out.
                    echoes.append(seconds(lambda: (os.write(screen.fd, b"Z"), screen.until(b"Z"))))
                    screen.settle(0.025)
            return 1000 * statistics.median(echoes)
        return during_download
    try:
        ours, theirs = medians(3, typing(inside, f"https://{TUNNELLED}"), typing([], direct))
    finally:
        screen.close()
    report.line("key echo during a tunnelled download: ms added",
                f"{ours:.2f} ms; {theirs:.2f} ms during a direct one", ours - theirs, most=1)


def run(coppice, report):
    mock = Internet(coppice.folder / "site")
    mock.close()  # only its certificate is needed
    plain, secure, multiplexed = free_port(), free_port(), free_port()
    for name, size in (("small", 100), ("big", 1 << 30)):
        with open(mock.folder / name, "wb") as file:
            file.truncate(size)
    (mock.folder / "nginx.conf").write_text(
        NGINX.format(mock=mock, plain=plain, secure=secure, multiplexed=multiplexed))
    mock.configure(coppice, resolve={
        f"{TUNNELLED}:80": f"127.0.0.1:{plain}", f"{TUNNELLED}:443": f"127.0.0.1:{secure}",
        INTERCEPTED: f"127.0.0.1:{secure}", IN_HTTP2: f"127.0.0.1:{multiplexed}"})
    (coppice.config / "templates").mkdir()
    (coppice.config / "templates/tpl-api.yaml").write_text(json.dumps(
        {"name": "tpl-api", "parent": "tpl-minimal",
         "accounts": {"openai": "default", "anthropic": "default"}}))
    for service in "openai", "anthropic":
        coppice("account", "add", service, input="made-up-secret-for-the-benchmark")
    coppice("branch", "box", "--from", "tpl-api", "--no-repo", "--allow", TUNNELLED)
    argv = ["/usr/sbin/nginx", "-p", mock.folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(argv, env=coppice.env, stdout=subprocess.DEVNULL) as nginx:
        try:
            wait_until(lambda: is_listening(secure), "nginx")
            measure(coppice, report, plain, secure, multiplexed)
        finally:
            nginx.terminate()
