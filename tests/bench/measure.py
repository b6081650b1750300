"""What the benchmarks share. Each bench_*.py has run(coppice, report), which bench.py calls with a
home in which tpl-minimal is built, and which it cleans up afterwards."""

import statistics
import time


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(rounds, *contenders):
    """Each contender returns one figure. They take turns, so that a busy spell hits all alike."""
    figures = [[contender() for contender in contenders] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*figures)]


class Report:
    def __init__(self):
        self.missed = 0

    def line(self, what, figures, ratio, least=None, most=None):
        """`figures` is text, ours and the peer's. The target is on `ratio`."""
        met = (least is None or ratio >= least) and (most is None or ratio <= most)
        target = f">= {least}" if least is not None else f"<= {most}" if most is not None else ""
        self.missed += not met
        print(f"{what:52} {figures:44} {ratio:7.2f} {target:8} "
              f"{'' if not target else 'ok' if met else 'MISSED'}", flush=True)
