"""Runs the benchmarks that the arguments name, or all. The exit status is the targets missed."""

import importlib
import os
import sys
from pathlib import Path

from harness import Coppice
from measure import Report

names = sys.argv[1:] or sorted(path.stem[6:] for path in Path(__file__).parent.glob("bench_*.py"))
kept = os.environ.get("COPPICE_TEST_CACHE")
base = Coppice(f"{kept}-{os.getuid()}" if kept else None)
report = Report()
try:
    base("init", "--yes")
    base.stop()
    for name in names:
        home = Coppice()
        try:
            home.borrow_templates(base)
            importlib.import_module(f"bench_{name}").run(home, report)
        finally:
            home.close()
finally:
    if not kept:
        base.close()
sys.exit(report.missed)
