"""A mock of the sites that built-in tools download from, laid out as the real ones are."""

import fcntl
import hashlib
import json
import os
import platform
import shutil
import ssl
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

from internet import Server
from template_rig import template, tool

ASSETS = "release-assets.githubusercontent.com"
NAMES = ["github.com", ASSETS, "nodejs.org", "go.dev", "dl.google.com", "static.rust-lang.org",
         "api.adoptium.net", "services.gradle.org", "pypi.org"]
MACHINE = platform.machine()
GO_ARCH = {"x86_64": "amd64", "aarch64": "arm64"}[MACHINE]
NODE_ARCH = {"x86_64": "x64", "aarch64": "arm64"}[MACHINE]
RUST_TARGET = f"{MACHINE}-unknown-linux-gnu"


def from_conda(*packages):
    """A folder with real builds from conda-forge, installed once for all tests."""
    folder = Path(f"{os.environ['COPPICE_TEST_CACHE']}-conda-{os.getuid()}")
    folder.mkdir(exist_ok=True)
    prefix = folder / packages[-1].partition("=")[0]
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "installed").exists():
            subprocess.run(["micromamba", "create", "-q", "-y", "-r", folder / "root", "-p", prefix,
                            "-c", "conda-forge", *packages], check=True,
                           env={**os.environ, "HOME": str(folder)})
            (prefix / "installed").touch()
    return prefix.resolve()


def checksum(path):
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def output(*argv):
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout.strip()


class Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return f"{self.server.root}/{self.headers['Host']}{path.partition('?')[0]}"

    def send_head(self):
        url = f"https://{self.headers['Host']}{self.path}"
        self.server.seen.append(url)
        if url not in self.server.redirects:
            return super().send_head()
        self.send_response(302)
        self.send_header("Location", self.server.redirects[url])
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *args):
        pass


class Upstream(Server):
    """Has nothing until an offer_*() call, so that tools fall back on the distribution's."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.seen, self.redirects = folder, [], {}
        folder.mkdir(exist_ok=True)
        self.ca, key = folder / "ca.pem", folder / "key.pem"
        output("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
               "-nodes", "-subj", "/CN=Mock upstream", "-keyout", key, "-out", self.ca, "-addext",
               "subjectAltName=" + ",".join(f"DNS:{name}" for name in NAMES))
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(self.ca, key)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *args):
        self.shutdown()
        self.server_close()

    def configure(self, coppice, **settings):
        """Sends those names here, and defines the template `trusting`, which trusts this server."""
        resolve = {f"{name}:443": f"127.0.0.1:{self.server_port}" for name in NAMES}
        (coppice.config / "config.yaml").write_text(json.dumps(
            {"broker": {"resolve": resolve, "extra-ca": str(self.ca)}, **settings}))
        tool(coppice, "trust", run=[
            f"cat >/usr/local/share/ca-certificates/upstream.crt <<END\n{self.ca.read_text()}END\n"
            "update-ca-certificates"])
        template(coppice, "trusting", tools=["trust"])

    def file(self, address):
        path = self.root / address
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def pack(self, address, top, source, *members):
        """Serves those files of `source` as a tarball with one folder. Returns its checksum."""
        output("tar", "--create", "--file", self.file(address), "--use-compress-program", "gzip -1",
               "--directory", source, f"--transform=s,^,{top}/,S", *members)
        return checksum(self.file(address))

    def offer_gh(self, program, version):
        """As the latest. GitHub redirects to its tag, and to another host for each file."""
        name, releases = f"gh_{version}_linux_{GO_ARCH}", "https://github.com/cli/cli/releases"
        shutil.copy(program, self.file("gh/bin/gh"))
        self.file("gh/LICENSE").touch()
        digest = self.pack(f"{ASSETS}/{name}.tar.gz", name, self.root / "gh", "bin", "LICENSE")
        self.file(f"{ASSETS}/gh_{version}_checksums.txt").write_text(f"{digest}  {name}.tar.gz\n")
        self.redirects[f"{releases}/latest"] = f"{releases}/tag/v{version}"
        for asset in (f"{name}.tar.gz", f"gh_{version}_checksums.txt"):
            self.redirects[f"{releases}/download/v{version}/{asset}"] = f"https://{ASSETS}/{asset}"

    def offer_node(self):
        """As the newest with long-term support, below two without. Returns its version."""
        prefix = from_conda("nodejs=24")
        version = output(prefix / "bin/node", "--version")
        name = f"node-{version}-linux-{NODE_ARCH}"
        # Unlike upstream's build, this one has its libraries beside it.
        libraries = [line.split()[0] for line in output("ldd", prefix / "bin/node").splitlines()
                     if str(prefix) in line]
        files = {f"lib/{name}" for library in libraries
                 for name in (library, (prefix / "lib" / library).resolve().name)}
        digest = self.pack(f"nodejs.org/dist/{version}/{name}.tar.gz", name, prefix, "bin/node",
                           "bin/npm", "bin/npx", "include/node", "lib/node_modules", *files)
        self.file(f"nodejs.org/dist/{version}/SHASUMS256.txt").write_text(
            f"{digest}  {name}.tar.gz\n")
        self.file("nodejs.org/dist/index.tab").write_text("".join(
            "\t".join([release, *"-" * 8, lts, "-"]) + "\n" for release, lts in [
                ("version", "lts"), ("v99.0.0-alpha.1", "-"), ("v98.1.0", "-"),
                (version, "Krypton"), ("v24.9.0", "-"), ("v22.19.0", "Jod")]))
        return version

    def offer_go(self):
        """As the newest that is no release candidate. Returns its version."""
        root = from_conda("go-nocgo") / "go"
        version = (root / "VERSION").read_text().split()[0]
        digest = self.pack(f"dl.google.com/go/{version}.linux-{GO_ARCH}.tar.gz", "go", root,
                           *set(os.listdir(root)) - {"test", "api"})
        self.file("go.dev/dl/index.html").write_text(json.dumps([
            {"version": release, "files": [
                {"filename": f"{release}.linux-{GO_ARCH}.tar.gz", "sha256": digest}]}
            for release in ("go1.99rc1", version, "go1.9.7")], indent=1))
        return version

    def offer_rust(self, rustup):
        """As the channel `stable` and under its number, which it returns."""
        prefix = from_conda("--no-deps", f"rust-std-{RUST_TARGET}", "rust")
        site = "static.rust-lang.org"
        installer = self.file(f"{site}/rustup/dist/{RUST_TARGET}/rustup-init")
        installer.write_bytes(rustup)
        installer.with_suffix(".sha256").write_text(f"{checksum(installer)} *./rustup-init\n")
        version = output(prefix / "bin/rustc", "--version").split()[1]
        parts = {"rustc": "rustc", "cargo": "cargo", "rust-std": f"rust-std-{RUST_TARGET}",
                 "clippy-preview": "clippy-preview", "rustfmt-preview": "rustfmt-preview"}
        manifest = ['manifest-version = "2"', 'date = "2026-01-01"']

        def describe(package, digest):
            manifest.extend([f"[pkg.{package}]", f'version = "{version}"',
                             f"[pkg.{package}.target.{RUST_TARGET}]", "available = true",
                             f'url = "https://{site}/dist/{package}.tar.gz"', f'hash = "{digest}"'])
        for package, component in parts.items():
            describe(package, self.pack(f"{site}/dist/{package}.tar.gz", package,
                                        self.stage_rust(prefix, component), "--dereference",
                                        "components", "rust-installer-version", component))
        describe("rust", "0" * 64)
        for package in parts:
            kind = "extensions" if package.endswith("-preview") else "components"
            manifest += [f"[[pkg.rust.target.{RUST_TARGET}.{kind}]]", f'pkg = "{package}"',
                         f'target = "{RUST_TARGET}"']
        manifest += ["[renames]", 'clippy = {to = "clippy-preview"}',
                     'rustfmt = {to = "rustfmt-preview"}',
                     "[profiles]", 'minimal = ["rustc", "cargo", "rust-std"]',
                     f"default = {json.dumps(list(parts))}"]
        for channel in ("stable", version):
            path = self.file(f"{site}/dist/channel-rust-{channel}.toml")
            path.write_text("\n".join(manifest))
            Path(f"{path}.sha256").write_text(f"{checksum(path)}  {path.name}\n")
        return version

    def stage_rust(self, prefix, component):
        """Lays an installed component out again as it was in its archive."""
        listed = (prefix / f"lib/rustlib/manifest-{component}").read_text().splitlines()
        files = [file for line in listed
                 if (file := line.rpartition(f"{prefix}/")[2])
                 and (prefix / file).is_file()]
        for file in files:
            self.file(f"{component}/{component}/{file}").symlink_to(prefix / file)
        self.file(f"{component}/{component}/manifest.in").write_text(
            "".join(f"file:{file}\n" for file in files))
        self.file(f"{component}/components").write_text(component + "\n")
        self.file(f"{component}/rust-installer-version").write_text("3\n")
        return self.root / component
