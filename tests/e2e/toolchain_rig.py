"""More of upstream_rig.py's sites: those of uv, its Pythons, PyPI, Temurin and Gradle."""

import json
import os
import shutil
import zipfile

from upstream_rig import (ASSETS, MACHINE, NODE_ARCH, RUST_TARGET, checksum, from_conda, output)


def offer_uv(upstream):
    """As the latest and under its number, which it returns."""
    programs = from_conda("uv") / "bin"
    version = output(programs / "uv", "--version").split()[1]
    name = f"uv-{RUST_TARGET}"
    digest = upstream.pack(f"{ASSETS}/{name}.tar.gz", name, programs, "uv", "uvx")
    upstream.file(f"{ASSETS}/{name}.tar.gz.sha256").write_text(f"{digest}  {name}.tar.gz\n")
    for folder in ("latest/download", f"download/{version}"):
        for asset in (f"{name}.tar.gz", f"{name}.tar.gz.sha256"):
            upstream.redirects[f"https://github.com/astral-sh/uv/releases/{folder}/{asset}"] = (
                f"https://{ASSETS}/{asset}")
    return version


def offer_python(upstream):
    """Python 3.12. uv knows the real archives' checksums, so this returns a list of ours for it."""
    prefix = from_conda("python=3.12")
    patch = int(output(prefix / "bin/python", "--version").rpartition(".")[2])
    address = "github.com/astral-sh/python-build-standalone/releases/download/1/cpython.tar.gz"
    digest = upstream.pack(address, "python", prefix, "bin", "lib", "include")
    return json.dumps({f"cpython-3.12.{patch}-linux-{MACHINE}-gnu": {
        "name": "cpython", "arch": {"family": MACHINE, "variant": None}, "os": "linux",
        "libc": "gnu", "major": 3, "minor": 12, "patch": patch, "prerelease": "",
        "url": f"https://{address}", "sha256": digest, "variant": None}})


def offer_uv_wheel(upstream, version):
    """On PyPI, whose wheel has the programs as scripts."""
    name = f"uv-{version}-py3-none-any.whl"
    with zipfile.ZipFile(upstream.file(f"pypi.org/simple/uv/{name}"), "w") as wheel:
        for program in ("uv", "uvx"):
            wheel.write(from_conda("uv") / "bin" / program, f"uv-{version}.data/scripts/{program}")
        for file, text in [("METADATA", f"Metadata-Version: 2.1\nName: uv\nVersion: {version}\n"),
                           ("WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"),
                           ("RECORD", "")]:
            wheel.writestr(f"uv-{version}.dist-info/{file}", text)


def offer_temurin(upstream, major):
    home = from_conda(f"openjdk={major}") / "lib/jvm"
    name = f"OpenJDK{major}U-jdk.tar.gz"
    # Unlike Temurin's, this build finds some libraries outside its folder.
    stage = upstream.file("jdk/home")
    shutil.copytree(home, stage, ignore_dangling_symlinks=True,
                    ignore=shutil.ignore_patterns("jmods", "src.zip", "man"))
    digest = upstream.pack(f"{ASSETS}/{name}", f"jdk-{major}", stage, *os.listdir(stage))
    upstream.file(f"{ASSETS}/{name}.sha256.txt").write_text(f"{digest}  {name}\n")
    release = f"https://github.com/adoptium/temurin{major}-binaries/releases/download/jdk/{name}"
    arch = NODE_ARCH if MACHINE == "x86_64" else MACHINE
    upstream.redirects.update({
        f"https://api.adoptium.net/v3/binary/latest/{major}/ga/linux/{arch}/jdk/hotspot/normal/"
        "eclipse": release,
        release: f"https://{ASSETS}/{name}",
        f"{release}.sha256.txt": f"https://{ASSETS}/{name}.sha256.txt"})


def offer_gradle(upstream):
    """As the newest that is no release candidate. Returns its version."""
    launcher = next(from_conda("--no-deps", "gradle").glob("**/gradle-launcher-*.jar"))
    version, home = launcher.stem.rpartition("-")[2], launcher.parents[1]
    archive = upstream.file(f"services.gradle.org/distributions/gradle-{version}-bin.zip")
    with zipfile.ZipFile(archive, "w") as packed:
        for file in [home / "bin/gradle", *home.glob("lib/**/*")]:
            packed.write(file, f"gradle-{version}/{file.relative_to(home)}")
    archive.with_suffix(".zip.sha256").write_text(checksum(archive))
    upstream.file("services.gradle.org/versions/all").write_text(json.dumps(
        [{"version": release} for release in ("99.0.0-rc-1", version, "8.14.3")], indent=1))
    return version
