"""How soon the page of 10,000 trials of 100 steps can be used, and its report's size.

Needs playwright, and chromium on PATH.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from measure import Results, seconds, usual_options
from playwright.sync_api import sync_playwright

TRAINING = """
import random, assay
def train(**x):
    floor = sum(i * v * v for i, v in enumerate(x.values()))
    for step in range(1, 101):
        assay.report(step=step, loss=floor + 9 / step + random.random(), accuracy=random.random())
"""


def run_study(assay: Path, folder: Path) -> Path:
    (folder / "train.py").write_text(TRAINING)
    parameters = [f"--parameter=x{index}=float(-1,1)" for index in range(8)]
    search = ["--minimize=loss", "--set=search=random", "--trials=10000", "--parallel=2"]
    function = f"--function={folder}/train.py:train"
    seconds([assay, "run", "--dir", folder / "study", function, *search, *parameters])
    return folder / "study"


def seconds_until_usable(browser: Any, url: str) -> float:
    """From asking for it, until the first plot is drawn and the table has obeyed a filter."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    start = time.perf_counter()
    page.goto(url)
    page.wait_for_selector("canvas")
    page.get_by_role("searchbox").fill("trial<100")
    page.get_by_text("100 of 10,000 trials").first.wait_for()
    taken = time.perf_counter() - start
    page.close()
    return taken


def main() -> int:
    options = usual_options(__doc__).parse_args()
    results = Results()
    with tempfile.TemporaryDirectory(dir=options.scratch) as name, sync_playwright() as playwright:
        study = run_study(options.assay, Path(name))
        print(f"writing the report: {seconds([options.assay, 'report', study]):.1f} s")
        report = study / "report.html"
        results.at_most(10, "MB of report", report.stat().st_size / 1e6)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        serve = [options.assay, "dashboard", study, "--json"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                live = json.loads(next(iter(server.stdout or [])))["url"]
                for kind, url in (("report", report.as_uri()), ("dashboard", live)):
                    times = [seconds_until_usable(browser, url) for _ in range(options.rounds)]
                    results.at_most(2, f"seconds until the {kind} is usable", *times)
            finally:
                server.terminate()
    return results.status


if __name__ == "__main__":
    sys.exit(main())
