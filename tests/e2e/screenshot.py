"""screenshot.py FILE [FOLDER]: saves the dashboard, with ten agents at work in two projects.

FOLDER also gets its main screens, at two sizes in the dark and the light theme.
"""

import json
import os
import sys
import time

from harness import Coppice
from picture import save
from scene import set_scene
from upstream_rig import Upstream

# Each is reached from the one before.
SCREENS = {"list": [], "graphs": ["]", "]"], "processes": ["]"], "answer": ["m"],
           "review": ["C-q", "/", "menu", "Enter", "d"], "tabs": ["q", "Escape", "t"]}


def save_screens(coppice, checkout, folder, theme, cols, rows):
    config = coppice.config / "config.yaml"
    config.write_text(json.dumps({**json.loads(config.read_text()), "theme": theme}))
    terminal = coppice.terminal(cwd=checkout, cols=cols, rows=rows)
    for name, keys in SCREENS.items():
        for key in keys:
            terminal.keys(key)
            time.sleep(0.2)
        time.sleep(2)
        save(terminal.screen(styles=True), f"{folder}/{theme}-{cols}-{name}.png")
    terminal.close()


coppice = Coppice()
try:
    if "COPPICE_TEST_CACHE" in os.environ:
        coppice.borrow_templates(Coppice(f"{os.environ['COPPICE_TEST_CACHE']}-{os.getuid()}"))
    with Upstream(coppice.folder / "upstream") as upstream:
        upstream.configure(coppice)
        coppice("build", "tpl-agent", timeout=3600)
    for folder in ("templates", "tools"):  # the mock's own
        for file in (coppice.config / folder).iterdir():
            file.unlink()
    api, _ = set_scene(coppice, "tpl-agent")
    terminal = coppice.terminal(cwd=api, cols=132, rows=38)
    terminal.wait("conflict", "passed", "failed", "1 behind", patience=300)
    time.sleep(20)  # for the graphs
    save(terminal.screen(styles=True), sys.argv[1])
    terminal.close()
    for theme in ("dark", "light") if sys.argv[2:] else ():
        for size in ((80, 24), (200, 50)):
            save_screens(coppice, api, sys.argv[2], theme, *size)
finally:
    coppice.close()
