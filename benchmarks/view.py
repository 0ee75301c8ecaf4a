"""CPU time of ``run`` with and without the view and a recording, side by side.

python benchmarks/view.py [--blocks N] [--seed N] [--speed X] [--arm NAME]

The watcher is a socket that reads all that a browser would be sent. The stalled one reads nothing.
"""

import argparse
import logging
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "test"))
from browsing import Visitor


def measure(words: list[str], visit: str) -> tuple[float, float, float]:
    """CPU seconds, wall seconds from the first plan to the goal, and simulated seconds."""
    command = [sys.executable, "-u", "-m", "blocks_planner", "run", *words]
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    assert process.stdout
    stamps, visitor = [], None
    for line in process.stdout:
        if visit and (url := re.search(r"http://\S+", line)):
            visitor = Visitor(url[0])
            if visit == "reads":
                ThreadPoolExecutor(1).submit(lambda: [None for _ in visitor.socket])  # noqa: B023
        if stamp := re.match(r"\s*([\d.]+) s  (plan|done|give up)", line):
            stamps.append((time.monotonic(), float(stamp[1])))
        if "stays open" in line:
            process.terminate()
    usage = os.wait4(process.pid, 0)[2]
    (wall0, simulated0), (wall1, simulated1) = stamps[0], stamps[-1]
    return usage.ru_utime + usage.ru_stime, wall1 - wall0, simulated1 - simulated0


def main() -> None:
    logging.getLogger("websockets").setLevel(logging.CRITICAL)  # The stalled one times out.
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in (("blocks", "24"), ("seed", "0"), ("speed", "1"), ("arm", "default")):
        parser.add_argument(f"--{flag}", default=default)
    words = ["random", *(f"--{flag}={value}" for flag, value in vars(parser.parse_args()).items())]
    view = [*words, "--view", "--port=0"]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(5) as pool:
        file = Path(folder, "run.mcap")
        cases = {
            "no view": (words, ""),
            "view, no browser": (view, ""),
            "view, watched": (view, "reads"),
            "view, stalled browser": (view, "stalls"),
            "recording": ([*words, f"--record={file}"], ""),
        }
        results = list(pool.map(measure, *zip(*cases.values(), strict=True)))
        size = file.stat().st_size
    print("| | CPU s | added | wall s | simulated s |\n|---|---|---|---|---|")
    for name, (cpu, wall, simulated) in zip(cases, results, strict=True):
        added = cpu / results[0][0] - 1
        print(f"| {name} | {cpu:.2f} | {added:.0%} | {wall:.1f} | {simulated:.1f} |")
    print(f"the recording has {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
