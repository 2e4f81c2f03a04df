"""Times the commands that read results and expectations, and the page in Chromium.

Run: python harness/benchmarks/reports.py [FOLDER to keep the files in]
"""

import math
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import CDPSession, sync_playwright
from synthetic_results import CELLS_PER_REPRO, write_catalogue, write_results
from timing import ROUNDS, apart, time_command

from cuda_repros.engine.native import harness_program

_PAINTED = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def _cpu_seconds(session: CDPSession) -> dict[int, float]:
    """Of each of the browser's processes."""
    processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
    return {process["id"]: process["cpuTime"] for process in processes}


def time_page(path: Path, rows: int) -> None:
    walls, cpus = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        session = browser.new_browser_cdp_session()
        for _ in range(ROUNDS):
            page = browser.new_page()
            before, start = _cpu_seconds(session), time.perf_counter()
            page.goto(path.as_uri())
            page.evaluate(_PAINTED)
            walls.append(time.perf_counter() - start)
            after = _cpu_seconds(session)
            cpus.append(sum(after[process] - before.get(process, 0) for process in after))
            if page.locator("#grid th[scope=row]").count() != rows:
                sys.exit("the page lacks rows")
            page.close()
    label = f"the page ({path.stat().st_size / 2**20:.1f} MiB), until painted"
    print(f"{label:<44}{min(walls):6.2f} s{min(cpus):6.2f} s CPU")


def time_expect(folder: Path, cells: int) -> None:
    repros = math.ceil(cells / CELLS_PER_REPRO)
    results, catalogue = folder / "measured.jsonl", folder / "measured"
    write_catalogue(catalogue, repros)
    apart(write_results, results, repros, 1)
    arguments: list[str | Path] = [results, "--yes", "--afresh", "--catalogue", catalogue]
    time_command(f"expect, {cells:,} cells", "expect", *arguments)


def time_reports(folder: Path, cells: int) -> None:
    repros = math.ceil(cells / CELLS_PER_REPRO)
    old, new, page = folder / "old.jsonl", folder / "new.jsonl", folder / "report.html"
    write_catalogue(folder / "catalogue", repros)
    apart(write_results, old, repros, 1)
    apart(write_results, new, repros, 2)
    outputs: list[str | Path] = ["--html", page, "--junit", folder / "junit.xml"]
    outputs += ["--markdown", folder / "report.md", "--catalogue", folder / "catalogue"]
    time_command(f"report, {cells:,} cells, table", "report", new)
    time_command(f"report, {cells:,} cells, all three files", "report", new, *outputs)
    time_command(f"diff, {cells:,} cells each", "diff", old, new)
    time_page(page, repros)


def main() -> None:
    harness_program()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch).absolute()
        time_expect(folder, 20_000)
        time_reports(folder, 100_000)


if __name__ == "__main__":
    main()
