"""A real container registry on the loopback, and images to put in it."""

import base64
import hashlib
import http.client
import io
import json
import platform
import re
import shutil
import ssl
import subprocess
import tarfile
import tempfile
from pathlib import Path

from harness import wait_until

ARCH = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
OCI = "application/vnd.oci.image"
PUBLIC = ("docker.io", "ghcr.io", "quay.io", "mcr.microsoft.com")


def layer(files):
    """A layer's bytes. Each value is a file's content, or TarInfo's fields, with any `content`."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for name, value in files.items():
            fields = dict(value) if isinstance(value, dict) else {"content": value}
            content = fields.pop("content", b"")
            content = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(name)
            entry.mode, entry.size = 0o755, len(content)
            if name.endswith("/"):
                entry.type = tarfile.DIRTYPE
            for field, setting in fields.items():
                setattr(entry, field, setting)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def symlink(target):
    return {"type": tarfile.SYMTYPE, "linkname": target}


def busybox(files=()):
    """A layer with a shell and its usual commands, httpd and nc among them."""
    program = shutil.which("busybox")
    names = subprocess.run([program, "--list"], check=True, capture_output=True, text=True).stdout
    return layer({"bin/": {}, "etc/": {}, "tmp/": {"mode": 0o1777},
                  **{f"bin/{name}": symlink("busybox") for name in names.split()},
                  "bin/busybox": Path(program).read_bytes(),
                  "etc/passwd": "root:x:0:0::/:/bin/sh\n", **dict(files)})


class Registry:
    """Debian's docker-registry, for a `with`. With `login`, a (user, password), it is private.
    With `tls`, a certificate and its key, it speaks HTTPS."""

    def __init__(self, login=None, tls=None):
        self.folder = Path(tempfile.mkdtemp(prefix="coppice-registry-", dir="/var/tmp"))
        self.login, self.tls, self.blobs = login, tls, {}
        self.token = login and base64.b64encode(":".join(login).encode()).decode()
        settings = {"version": "0.1", "http": {"addr": "127.0.0.1:0"},
                    "storage": {"filesystem": {"rootdirectory": str(self.folder / "blobs")}}}
        if tls:
            settings["http"]["tls"] = {"certificate": str(tls[0]), "key": str(tls[1])}
        if login:
            subprocess.run(["htpasswd", "-bcB", "-C4", self.folder / "users", *login], check=True,
                           capture_output=True)
            settings["auth"] = {"htpasswd": {"realm": "test", "path": str(self.folder / "users")}}
        (self.folder / "config.yml").write_text(json.dumps(settings))
        self.log = self.folder / "log"
        with open(self.log, "w") as log:
            self.process = subprocess.Popen(
                [shutil.which("docker-registry") or "registry", "serve",
                 self.folder / "config.yml"],
                stdout=log, stderr=log, env={"OTEL_TRACES_EXPORTER": "none"})
        self.port = int(wait_until(
            lambda: re.search(r"listening on 127\.0\.0\.1:(\d+)", self.log.read_text()),
            self.log.read_text)[1])
        self.address = f"127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *args):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)

    def configure(self, coppice):
        """Makes this stand in for the public registries: node:22 is what push() calls
        library/node:22, and ghcr.io/a/b:1 is a/b:1. Logs in, if it is private."""
        folder = coppice.cwd / ".config/containers"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "registries.conf").write_text("".join(
            f'[[registry]]\nprefix = "{name}"\nlocation = "{self.address}"\ninsecure = true\n'
            for name in PUBLIC))
        if self.login:
            (coppice.cwd / ".docker").mkdir(exist_ok=True)
            (coppice.cwd / ".docker/config.json").write_text(
                json.dumps({"auths": {self.address: {"auth": self.token}}}))

    def request(self, method, url, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, blocksize=1 << 20)
        if self.tls:
            context = ssl.create_default_context(cafile=self.tls[0])
            context.check_hostname = False
            connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=context)
        if self.token:
            headers["Authorization"] = f"Basic {self.token}"
        connection.request(method, url, body, {k.replace("_", "-"): v for k, v in headers.items()})
        answer = connection.getresponse()
        text = answer.read()
        connection.close()
        assert answer.status < 300, text
        return answer.headers

    def push_blob(self, repository, blob, media_type):
        """`blob` is bytes or a path. Returns its descriptor."""
        uploads = f"/v2/{repository}/blobs/uploads/"
        if blob in self.blobs:
            home, digest, size = self.blobs[blob]
            self.request("POST", f"{uploads}?mount={digest}&from={home}")
        else:
            with open(blob, "rb") if isinstance(blob, Path) else io.BytesIO(blob) as file:
                digest = "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
                size = file.seek(0, io.SEEK_END)
                file.seek(0)
                place = self.request("POST", uploads)["Location"]
                self.request("PUT", f"{place}&digest={digest}", file, Content_Length=size)
            self.blobs[blob] = repository, digest, size
        return {"mediaType": media_type, "digest": digest, "size": size}

    def push_manifest(self, name, config, layers):
        """Takes descriptors. Returns the name in full; `digest` is then the manifest's."""
        repository, _, tag = name.partition(":")
        kind = f"{OCI}.manifest.v1+json"
        manifest = {"schemaVersion": 2, "mediaType": kind, "config": config, "layers": layers}
        self.digest = self.request("PUT", f"/v2/{repository}/manifests/{tag or 'latest'}",
                                   json.dumps(manifest), Content_Type=kind)["Docker-Content-Digest"]
        return f"{self.address}/{name}"

    def push(self, name, *layers, architecture=ARCH, **config):
        """Each layer is an uncompressed tar, as bytes or a path, such as `base_system`. `config` is
        the image's: Env, Cmd, User, Labels and so on. Returns the name with this registry's."""
        repository = name.partition(":")[0]
        layers = [self.push_blob(repository, blob, f"{OCI}.layer.v1.tar") for blob in layers]
        config = {"architecture": architecture, "os": "linux", "config": config,
                  "rootfs": {"type": "layers", "diff_ids": [blob["digest"] for blob in layers]}}
        config = self.push_blob(repository, json.dumps(config).encode(), f"{OCI}.config.v1+json")
        return self.push_manifest(name, config, layers)

    def push_feature(self, name, files):
        """A dev container feature, as the specification's CLI publishes one."""
        repository = name.partition(":")[0]
        config = self.push_blob(repository, b"{}", "application/vnd.devcontainers")
        content = self.push_blob(repository, layer({f"./{k}": v for k, v in files.items()}),
                                 "application/vnd.devcontainers.layer.v1+tar")
        return self.push_manifest(name, config, [content])
