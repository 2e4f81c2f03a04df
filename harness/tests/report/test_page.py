"""The page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from cuda_repros.model.results import Failure, Observation
from support import ROOT, call, write_kernel_repro
from support.results import AWKWARD, about, cell, invoke, results, with_controls

OLD, NEW = "12.4.131", "13.0.88"
CELLS = with_controls(
    [
        cell("pass", "alpha", toolkit=OLD),
        cell("known", "alpha", toolkit=OLD, route="jit"),
        cell("known", "alpha", got="-60", command="nvcc -ptx repro.cu"),
        cell("pass", "alpha", flags="O0"),
        cell("pass", "beta", toolkit=OLD),
        cell("skipped", "beta", reason="needs sm_100"),
        cell("regressed", "gamma"),
    ]
)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "install the packages in ci/system-packages"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser, tmp_path):
    page, complaints = browser.new_page(), []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda to: to.is_navigation_request() or complaints.append(to.url))

    def open_report(cells=CELLS, address="", source=None, **run):
        folder = write_kernel_repro(tmp_path, "alpha")
        if source:
            (folder / "repro.cu").write_text(source)
        results(cells, tmp_path / "run.jsonl", **run)
        html = tmp_path / "report.html"
        invoke("report", tmp_path / "run.jsonl", "--html", html, "--catalogue", tmp_path)
        page.goto(html.as_uri() + address)
        return page

    yield open_report
    page.close()
    assert complaints == []


def grid(page):
    rows = (
        "rows => rows.map((row) => [...row.querySelectorAll('code, td')].map(e => e.textContent))"
    )
    return page.locator("#grid tr:has(code)").evaluate_all(rows)


def test_the_grid_reads_without_colour_and_has_findings_first(open_report):
    page = open_report()
    assert grid(page) == [["gamma", "", "✗"], ["alpha", "○", "●"], ["beta", "✓", "-"]]
    assert page.locator("#legend .mark").all_text_contents() == ["✗", "●", "○", "✓", "-"]
    assert page.locator("#conclusion").inner_text().startswith("FAILED")


def test_search_and_filters_narrow_the_grid_and_survive_a_reload(open_report):
    page = open_report()
    page.fill("[name=search]", "NEEDS sm_100")
    assert grid(page) == [["beta", "✓", "-"]]
    page.fill("[name=search]", "")
    page.select_option("[name=route]", "sass")
    page.select_option("[name=view]", "Bugs present")
    page.reload()
    assert grid(page) == [["gamma", "", "✗"], ["alpha", "✓", "●"]]


def test_an_outdated_link_hides_nothing(open_report):
    assert len(grid(open_report(address="#arch=sm_35&route=gone&view=x&repro=gone"))) == 3


def test_a_box_opens_to_its_command_values_source_and_workaround(open_report):
    repros = {name: about(name, workaround="Pass -G.") for name in ("alpha", "beta", "gamma")}
    page = open_report(repros=repros)
    page.click("#grid td.is-known")
    assert page.locator("#cell dd").all_text_contents() == [
        "nvcc -ptx repro.cu",
        "out",
        "-60",
        "42",
    ]
    assert "Pass -G." in page.inner_text("#panel")
    assert "__global__ void alpha" in page.inner_text("#panel")
    page.click("#cells [title*='/O0/']")
    assert f"alpha/{NEW}/gcc-12/sm_90/O0/sass" in page.inner_text("#cell")


def test_the_keyboard_moves_through_the_grid(open_report):
    page = open_report()
    page.focus("#grid [tabindex='0']")
    for key in ("ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert f"alpha/{OLD}/gcc-12/sm_90/default/jit" in page.inner_text("#cell")
    page.keyboard.press("Escape")
    assert page.is_hidden("#panel")


def test_each_gpu_has_its_own_cells(open_report):
    page = open_report([cell("pass"), cell("regressed", gpu=1)], "#repro=bug")
    assert "GPU 1" in page.inner_text("#cell")
    page.select_option("[name=machine]", "node1, GPU 0")
    assert grid(page) == [["bug", "✓"]]


def test_awkward_text_stays_text(open_report):
    seen = Observation("fail", failures=(Failure(*[AWKWARD] * 4),))
    failing = cell("regressed", "alpha", observation=seen, reason=AWKWARD, command=AWKWARD)
    described = about("alpha", title=AWKWARD, workaround=AWKWARD, source="javascript:alert(1)")
    page = open_report(
        [failing],
        "#repro=alpha",
        AWKWARD,
        repros={"alpha": described},
        node=AWKWARD,
        problem=AWKWARD,
    )
    assert page.locator("#cell dd").all_text_contents() == [AWKWARD] * 4
    assert page.text_content("#panel h2") == AWKWARD
    assert page.locator("img, a").count() == 0


def test_a_run_with_no_cells_still_opens(open_report):
    page = open_report([], finished=False, planned=3, repros={"alpha": about("alpha")})
    page.click("#grid code")
    assert "INCOMPLETE" in page.inner_text("#conclusion")
    assert "Title of alpha" in page.inner_text("#panel")


def test_the_readme_picture_can_be_made(tmp_path):
    results(CELLS, tmp_path / "run.jsonl")
    done = call(ROOT / "ci/update-picture", tmp_path / "run.jsonl", "alpha", tmp_path / "a.png")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_the_heading_counts_interpreted_failures_apart(open_report):
    page = open_report([cell("known", "alpha"), cell("known", "beta", route="interpreted", gpu=-1)])
    assert page.locator("#grid thead th").last.locator("small").all_text_contents() == ["1", "1"]


def test_another_compiler_has_one_column_that_opens_to_its_releases(open_report):
    nvrtc = {"compiler": "nvrtc", "host": "none"}
    cells = [cell("pass", "beta", toolkit=OLD, **nvrtc), cell("known", "beta", **nvrtc)]
    page = open_report([*CELLS, *cells], "#repro=beta&toolkit=nvrtc")
    assert ["beta", "✓", "-", "●"] in grid(page)
    assert page.locator("#cells th[scope=row]").all_text_contents() == [
        f"{OLD} sass sm_90",
        f"{NEW} sass sm_90",
    ]
    assert f"beta/nvrtc@{NEW}/none/" in page.locator("#cell").inner_text()


def test_the_panel_says_which_architectures(open_report):
    on_no_gpu = {"route": "interpreted", "target": "none", "gpu": -1}
    cells = [
        cell("known", "alpha", arch="sm_100", **on_no_gpu),
        cell("pass", "alpha", arch="sm_80", toolkit=OLD, **on_no_gpu),
    ]
    page = open_report([*CELLS, *cells], "#repro=alpha")
    rows = "rows => rows.map((row) => [...row.cells].map((box) => box.textContent))"
    assert page.locator("#architectures tr").evaluate_all(rows) == [
        ["", "12.4", "13.0"],
        ["sm_80", "≈", ""],
        ["sm_90", "✓", "●"],
        ["sm_100", "", "◇"],
    ]
