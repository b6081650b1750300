import fcntl
import os
import tempfile

import pytest

from harness import Coppice, remove_tree


def pytest_configure(config):
    """Chooses where the base lies, before any workers start, so that they share it."""
    if "COPPICE_TEST_CACHE" not in os.environ:
        folder = tempfile.mkdtemp(prefix="coppice-", dir="/var/tmp")
        os.environ["COPPICE_TEST_CACHE"] = f"{folder}/base"
        config.add_cleanup(lambda: remove_tree(folder))


@pytest.fixture(scope="session")
def base():
    """A home in which tpl-minimal is built, once for all tests."""
    folder = f"{os.environ['COPPICE_TEST_CACHE']}-{os.getuid()}"
    with open(folder + ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        home = Coppice(folder)
        home("init", "--yes")
        home.stop()
    return home


@pytest.fixture
def empty():
    """A home in which nothing has been done."""
    home = Coppice()
    yield home
    home.close()


@pytest.fixture
def coppice(base, empty):
    """A home of the test's own, with tpl-minimal built."""
    empty.borrow_templates(base)
    return empty
