import os

import pytest

from harness import Coppice


@pytest.fixture(scope="session")
def base():
    """A home in which tpl-minimal is built, once for all tests."""
    kept = os.environ.get("COPPICE_TEST_CACHE")
    home = Coppice(f"{kept}-{os.getuid()}" if kept else None)
    home("init", "--yes")
    home.stop()
    yield home
    if not kept:
        home.close()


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
