"""screenshot.py FILE [COLUMNS ROWS [THEME]]: saves the dashboard, with ten agents at work."""

import os
import sys
import time

from harness import Coppice
from picture import save
from scene import set_scene

path, cols, rows, theme = [*sys.argv[1:], *("132", "38", "dark")[len(sys.argv) - 2:]]
coppice = Coppice()
try:
    if "COPPICE_TEST_CACHE" in os.environ:
        coppice.borrow_templates(Coppice(f"{os.environ['COPPICE_TEST_CACHE']}-{os.getuid()}"))
    coppice("build", "tpl-agent", timeout=3600)
    api, _ = set_scene(coppice, "tpl-agent", theme=theme)
    terminal = coppice.terminal(cwd=api, cols=cols, rows=rows)
    terminal.wait("conflict", "passed", "failed", "1 behind", patience=300)
    time.sleep(1)
    save(terminal.screen(styles=True), path)
finally:
    coppice.close()
