import contextlib
import fcntl
import os
import tempfile
from pathlib import Path

import pytest

from harness import Coppice, remove_tree
from incus_rig import Incus, add_host, export_system, lend_template
from internet import Internet
from places import Placed, places_for
from upstream_rig import Upstream


def pytest_configure(config):
    """Chooses where shared things lie, before any workers start, unless someone has."""
    if "COPPICE_TEST_SHARED" in os.environ:
        return
    folder = os.environ["COPPICE_TEST_SHARED"] = tempfile.mkdtemp(prefix="coppice-", dir="/var/tmp")
    os.chmod(folder, 0o711)
    os.environ.setdefault("COPPICE_TEST_CACHE", f"{folder}/base")

    def clear_up():
        if os.path.exists(f"{folder}/incus"):
            Incus(f"{folder}/incus").close()
        remove_tree(folder)
    config.add_cleanup(clear_up)


def pytest_generate_tests(metafunc):
    places = places_for(metafunc.module.__name__, metafunc.function.__name__)
    if places and "place" in metafunc.fixturenames:
        metafunc.parametrize("place", places)


@contextlib.contextmanager
def alone(folder):
    """Keeps the other workers out."""
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield Path(folder)


@pytest.fixture(scope="session")
def base():
    """A home in which tpl-minimal is built, once for all tests."""
    with alone(f"{os.environ['COPPICE_TEST_CACHE']}-{os.getuid()}") as folder:
        home = Coppice(folder)
        home("init", "--yes")
        home.stop()
    return home


@pytest.fixture(scope="session")
def base_system(base):
    """An archive of tpl-minimal's files."""
    with alone(f"{os.environ['COPPICE_TEST_SHARED']}/system.tar") as archive:
        if not archive.exists():
            home = Coppice()
            home.borrow_templates(base)
            export_system(home, archive)
            home.close()
    return archive


@pytest.fixture(scope="session")
def incus(base_system):
    """An Incus that all tests share. Its `lender` is a home that has built tpl-minimal there."""
    with alone(f"{os.environ['COPPICE_TEST_SHARED']}/incus") as folder:
        incus = Incus(folder)
        is_new = not folder.exists()
        if is_new:
            incus.start()
            incus("network", "create", "lan", "ipv4.address=192.0.2.1/24", "ipv6.address=none")
            incus("profile", "device", "add", "default", "eth0", "nic", "network=lan")
        incus.lender = Coppice(folder / "lender")
        if is_new:
            (incus.lender.config / "config.yaml").write_text(f"base-image: {base_system}\n")
            add_host(incus.lender, incus, "socket")
            incus.lender("build", "tpl-minimal", "--host", "far")
            incus.lender("server", "stop")
    return incus


@pytest.fixture
def place():
    return "local"


@pytest.fixture
def empty():
    """A home in which nothing has been done."""
    home = Placed()
    yield home
    home.close()


@pytest.fixture
def coppice(request, base, empty, place):
    """A home of the test's own, with tpl-minimal built."""
    empty.borrow_templates(base)
    if place not in ("local", "qemu"):
        incus = empty.incus = request.getfixturevalue("incus")
        add_host(empty, incus, place)
        lend_template(incus.lender, empty, incus)
    empty.place = place
    return empty


@pytest.fixture
def internet(coppice):
    """A mock of the web, to which that home sends its names."""
    mock = Internet(coppice.folder / "internet")
    mock.configure(coppice)
    yield mock
    mock.close()


@pytest.fixture
def upstream(coppice):
    """A mock of the sites that built-in tools download from."""
    with Upstream(coppice.folder / "upstream") as server:
        server.configure(coppice)
        yield server


@pytest.fixture
def box(coppice):
    """That home, with an airgapped branch named box."""
    coppice("branch", "box", "--airgap")
    return coppice


@pytest.fixture
def project(coppice):
    """A checkout, of which box is an airgapped branch."""
    checkout = coppice.checkout()
    coppice("branch", "box", "--airgap", cwd=checkout)
    return checkout
