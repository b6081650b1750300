"""Each way to install Coppice ends in a program that does its main job with no source tree left."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, LIBEXEC, PROGRAM, TOP, Terminal

pytestmark = pytest.mark.needs_root
BARE = TOP / "tests/install/bare"
MAIN_JOB = (TOP / "tests/install/main-job").read_text()


def run(*argv, **options):
    done = subprocess.run([str(arg) for arg in argv], stdin=subprocess.DEVNULL, errors="replace",
                          capture_output=True, **options)
    assert done.returncode == 0, f"{argv}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def assert_hardened(program, optimized=True):
    facts = run("readelf", "--wide", "--segments", "--dynamic", "--dyn-syms", program)
    assert re.search(r"Flags:.* NOW.* PIE", facts) and "GNU_RELRO" in facts
    assert re.search(r"GNU_STACK.* RW  ", facts) and "__stack_chk_fail" in facts
    assert not optimized or re.search(r"__\w*printf_chk", facts)


def test_a_command_and_a_pane_load_no_large_library():
    for program in PROGRAM, BUILD / "coppice-pane":
        needed = set(re.findall(r"NEEDED.*\[lib([\w-]+)", run("readelf", "--dynamic", program)))
        assert "uv" in needed and not needed & {"crypto", "ssl", "curl", "lxc", "archive"}
        assert "ncursesw" not in needed


def test_a_command_without_its_server_program_says_so(empty):
    alone = shutil.copy(PROGRAM, empty.cwd)
    assert "coppice-server is neither beside" in empty.run(alone, "list", status=1).stderr


def test_install_and_uninstall_take_any_prefix(coppice):
    for program in PROGRAM, *LIBEXEC:
        assert_hardened(program, optimized=False)
    prefix = coppice.folder / "a prefix"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/isx").write_text("someone else's")
    # -o: as it was built, whatever has been edited since.
    make = ["make", "-C", BUILD, "-o", "Makefile", f"prefix={prefix}",
            *(f"-o{program.name}" for program in (PROGRAM, *LIBEXEC))]
    run(*make, "install")
    assert {"bin/git-remote-coppice", "bin/git-remote-isx", "share/man/man1/coppice-branch.1",
            "libexec/coppice/coppice-server",
            "share/doc/coppice/doc/getting-started.md"} < files_in(prefix)

    coppice.env.update(PATH=f"{prefix}/bin:/usr/bin:/bin",
                       XDG_DATA_DIRS=f"{prefix}/share:/usr/share")
    checkout = coppice.checkout()
    coppice.run("coppice", "branch", "fix-auth", cwd=checkout)
    coppice.git(checkout, "fetch", "fix-auth")
    assert "--airgap" in coppice.run("man", "coppice-branch").stdout
    for argv, setup in [
        (["bash", "--norc"], "source /usr/share/bash-completion/bash_completion"),
        (["zsh", "-f"],
         f"fpath+='{prefix}/share/zsh/site-functions'; autoload compinit; compinit -u"),
        (["fish"], "set fish_autosuggestion_enabled 0"),
    ]:
        # fish would otherwise read every man page in the background.
        (coppice.cwd / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
        terminal = Terminal(coppice, argv, cols=160)
        coppice.terminals.append(terminal)
        terminal.run(setup + "; echo set''tled")
        terminal.wait("settled")
        terminal.type("coppice shell f\t@")
        terminal.wait("coppice shell fix-auth @")

    run(*make, "uninstall")
    assert files_in(prefix) == {"bin/isx"}


@pytest.fixture(scope="module")
def work():
    run(TOP / "scripts/setup", TOP / "tests/install/packages")
    folder = Path(tempfile.mkdtemp(prefix="coppice-", dir="/var/tmp"))
    yield folder
    run("rm", "-rf", "--one-file-system", folder)


@pytest.fixture(scope="module")
def repository(work):
    path = work / "repository"
    run(TOP / "tests/install/snapshot", path)
    return f"file://{path}"


class Root:
    """A bare Debian 13. Calling it runs a script there, as root."""

    def __init__(self, work, name):
        if not (work / "bare").exists():
            run(BARE, "make", work / "bare")
        self.path = work / name
        run("cp", "-a", "--reflink=auto", work / "bare", self.path)

    def __call__(self, script, *args):
        return run(BARE, "enter", self.path, "bash", "-ec", script, "bash", *args)

    def install(self, *packages):
        self("""apt-get -q update; DEBIAN_FRONTEND=noninteractive apt-get -q -y \\
                --no-install-recommends install "$@" """, *packages)


@pytest.fixture(scope="module")
def developed(work, repository):
    """A bare system after the README's first command, in a clone."""
    root = Root(work, "developed")
    run("git", "clone", "--quiet", repository, root.path / "opt/clone")
    assert root("/opt/clone/scripts/run --version").startswith("coppice ")
    root("cd /opt/clone/build; make dist; mv coppice-*.tar.gz /opt/release.tar.gz")
    return root


@pytest.mark.full
def test_a_clone_installs_on_a_bare_system(developed):
    log = (developed.path / "opt/clone/build/build.log").read_text()
    developed("make -C /opt/clone/build install; rm -r /opt/clone")
    assert_hardened(developed.path / "usr/local/bin/coppice")
    developed(MAIN_JOB)
    assert developed("isx completion bash").endswith("complete -F _coppice isx\n")
    assert "warning:" not in log, re.findall(".*warning:.*", log)


@pytest.mark.full
def test_the_release_tarball_installs_with_clang(developed):
    developed.install("clang")
    developed("""mkdir /opt/unpacked; cd /opt/unpacked
        tar xf ../release.tar.gz --strip-components=1
        ./configure CC=clang --enable-werror --prefix='/opt/a prefix' \\
            ACLOCAL=false AUTOCONF=false AUTOMAKE=false
        make -j"$(nproc)"; make install; make uninstall""")
    assert not files_in(developed.path / "opt/a prefix")
    developed("make -C /opt/unpacked install; rm -r /opt/unpacked")
    assert_hardened(developed.path / "opt/a prefix/bin/coppice")
    developed("PATH='/opt/a prefix/bin':/usr/bin:/usr/sbin\n" + MAIN_JOB)


@pytest.fixture(scope="module")
def package(work, developed):
    developed("""mkdir /opt/packaging; cd /opt/packaging
        tar xf ../release.tar.gz --strip-components=1
        DEBIAN_FRONTEND=noninteractive apt-get -q -y --no-install-recommends build-dep ./
        ./configure; DEB_BUILD_OPTIONS=nocheck make deb; mv coppice_*.deb /opt""")
    path = Path(shutil.copy(next(developed.path.glob("opt/coppice_*.deb")), work))
    developed("rm -r /opt/packaging")
    return path


def problems_of_user(root, remedies=()):
    """Runs the remedies, and then doctor as an ordinary user. /dev lasts only for one script."""
    findings = json.loads(root("\n".join([*remedies, """
        as_user() { runuser -u coppice-test -- "$@"; }
        as_user coppice doctor --format json || :; as_user coppice server stop"""])))
    return {finding["label"]: finding for finding in findings if finding["level"] != "ok"}


@pytest.mark.full
def test_the_debian_package_installs_and_doctors_remedies_mend_it(work, package):
    assert run("dpkg-deb", "--field", package, "Version") == run(PROGRAM, "--version").split(" ")[1]
    run("lintian", "--allow-root", "--fail-on", "error,warning", package)
    root = Root(work, "packaged")
    shutil.copy(package, root.path / "opt")
    root.install(f"/opt/{package.name}")
    assert_hardened(root.path / "usr/bin/coppice")
    root(MAIN_JOB)

    broken = """git curl mmdebstrap uidmap slirp4netns ca-certificates liblxc1t64
                libarchive13t64 libssh2-1t64 libwslay1 libcurl4t64 libcurl3t64-gnutls""".split()
    root('''useradd --create-home coppice-test
        : >/etc/subuid; echo coppice-test:100000:1 >/etc/subgid
        dpkg --purge --force-depends coppice "$@"; dpkg-deb --extract /opt/coppice_*.deb /opt/files
        ln -s /opt/files/usr/bin/* /usr/local/bin''', *broken)
    # Those about the kernel and systemd need a machine of their own: see the next test.
    elsewhere = {"cgroup", "a branch", "inotify", "logging out", "virtual machines"}
    followed, commands = set(), []
    for _ in range(5):
        for label, finding in problems_of_user(root, commands).items():
            remedy = finding["remediation"] or ""
            named = re.match(r"Install the package ([\w-]+)", remedy)
            command = re.match(r"Run:? `?(sudo )?([^`]+)", remedy)
            if label in elsewhere or not (named or command):
                continue
            followed.add(label)
            if named:
                root.install("--fix-broken", named[1])
            elif "/dev/" in remedy:
                commands.append(command[2])
            else:
                root(command[2] if command[1] else f"runuser -u coppice-test -- {command[2]}")
    left = problems_of_user(root, commands)
    assert left.keys() <= elsewhere, left
    assert followed >= {"git", "curl", "mmdebstrap", "certificates", "subordinate ids", "liblxc",
                        "user namespaces", "open network", "libarchive", "libwslay", "libssh2",
                        "libcurl", "ssh", "/dev/fuse"}

    # as-user is "have root give you a cgroup".
    root("rm /usr/local/bin/*; mkdir /opt/scripts")
    root.install(f"/opt/{package.name}")
    shutil.copy(TOP / "scripts/as-user", root.path / "opt/scripts")
    root('/opt/scripts/as-user sh -c "$1"', MAIN_JOB)
    assert os.path.islink(root.path / "usr/bin/isx")
    root("dpkg --purge coppice")
    assert not [name for name in files_in(root.path / "usr") if re.search(r"coppice|\bisx$", name)]


@pytest.mark.full
def test_doctors_remedies_for_the_kernel_and_systemd_work(work, package):
    root = Root(work, "booted")
    shutil.copy(package, root.path / "opt")
    shutil.copy(TOP / "tests/install/remedies", root.path / "opt")
    root.install(f"/opt/{package.name}", "linux-image-cloud-amd64", "systemd-sysv", "udev", "sudo",
                 "libpam-systemd", "dbus-user-session", "procps", "apparmor", "login")
    root("""useradd --create-home tester; echo 'tester ALL=NOPASSWD: ALL' >/etc/sudoers.d/tester
        printf '%s\\n' '[Unit]' 'After=systemd-logind.service systemd-user-sessions.service' \\
            SuccessAction=poweroff-force FailureAction=poweroff-force '[Service]' \\
            ExecStart=/opt/remedies StandardOutput=file:/dev/ttyS0 \\
            >/etc/systemd/system/check.service
        systemctl add-wants multi-user.target check.service
        systemctl mask serial-getty@ttyS0.service""")
    run("/sbin/mkfs.ext4", "-q", "-d", root.path, work / "disk", "6G")
    console = run("qemu-system-x86_64", "-accel", "tcg", "-m", "1G", "-nic", "none", "-nographic",
                  "-no-reboot", "-kernel", root.path / "vmlinuz",
                  "-initrd", root.path / "initrd.img",
                  "-append", "root=/dev/vda rw console=ttyS0 quiet",
                  "-drive", f"file={work}/disk,if=virtio,format=raw,cache=unsafe", timeout=1800)
    assert "\nALL-MENDED" in console, console[-6000:]
