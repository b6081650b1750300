"""For the tests of MCP: the official SDK's client, and a bare connection for malformed input."""

import base64
import fcntl
import json
import os
import queue
import subprocess
import threading
from pathlib import Path

from harness import PATIENCE, PROGRAM

SDK = "@modelcontextprotocol/client@2.6.0"


def install_sdk():
    folder = Path(f"{os.environ['COPPICE_TEST_CACHE']}-mcp-{os.getuid()}")
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            subprocess.run(["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund",
                            "--prefix", folder, "--cache", folder / "cache", SDK], check=True)
            (folder / "installed").touch()
    return folder


def install_script(name, text):
    """A tool's step that makes a program of the text."""
    packed = base64.b64encode(text.encode()).decode()
    return f"echo {packed} | base64 -d >/usr/local/bin/{name}; chmod 755 /usr/local/bin/{name}"


class Lines:
    """A program that reads and writes lines of JSON."""

    def __init__(self, coppice, argv, cwd=None):
        self.process = subprocess.Popen(argv, cwd=cwd or coppice.cwd, env=coppice.env,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.lines = queue.Queue()
        threading.Thread(target=self.collect, daemon=True).start()

    def collect(self):
        for line in self.process.stdout:
            self.lines.put(line)
        self.lines.put(b"the program has ended")

    def send(self, message):
        line = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.lines.get(timeout=5 * PATIENCE))

    def ask(self, message):
        self.send(message)
        return self.receive()

    def close(self):
        self.process.stdin.close()
        return self.process.wait(PATIENCE)


class Client(Lines):
    """Calling it uses a tool that must succeed, and gives its structured output."""

    def __init__(self, coppice, sdk, mode="auto", cwd=None):
        script = Path(__file__).with_name("mcp_client.mjs")
        super().__init__(coppice, ["node", script, sdk, mode, PROGRAM], cwd)
        self.hello = self.receive()
        self.last, self.progress, self.ends = 0, {}, {}

    def begin(self, name, **args):
        self.last += 1
        self.progress[self.last] = []
        self.send({"id": self.last, "name": name, "args": args})
        return self.last

    def pump(self, condition):
        while not condition():
            message = self.receive()
            assert "fault" not in message, message
            if "progress" in message:
                self.progress[message["id"]].append(message["progress"])
            else:
                self.ends[message["id"]] = message

    def end(self, call):
        self.pump(lambda: call in self.ends)
        return self.ends[call]

    def __call__(self, name, **args):
        end = self.end(self.begin(name, **args))
        assert "result" in end and not end["result"]["isError"], end
        assert json.loads(end["result"]["content"][0]["text"]) == end["result"]["structuredContent"]
        return end["result"]["structuredContent"]

    def refused(self, name, **args):
        result = self.end(self.begin(name, **args))["result"]
        assert result["isError"] and "structuredContent" not in result, result
        return result["content"][0]["text"]

    def pages(self, name, field, **args):
        offset, pages = 0, []
        while offset is not None:
            page = self(name, offset=offset, **args)
            pages.append(page[field])
            offset = page.get("next_offset")
        return pages
