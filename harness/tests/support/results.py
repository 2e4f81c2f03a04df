"""Results files made up for the tests of what reads them."""

import msgspec
from typer.testing import CliRunner

from cuda_repros.cli.main import app
from cuda_repros.model.catalogue import About
from cuda_repros.model.results import (
    CellResult,
    Driver,
    End,
    Failure,
    Gpu,
    Observation,
    Results,
    Run,
)

# Markup of every format that reports are written in.
AWKWARD = (
    "]]> </script><!-- <img src=x onerror=f()> | *a* _b_ `c` [d](e) ~~f~~ &lt; {{ 1 }}\n# \x1b[2J"
)

_STATUS = {"pass": "pass", "fixed": "pass", "skipped": "skipped", "error": "error"}
_FINDINGS = ("regressed", "changed", "flaky", "error")


def invoke(*arguments, input=None):
    """Runs a command in this process; a UserError is the answer's `exception`."""
    return CliRunner().invoke(app, list(map(str, arguments)), input=input)


def cell(verdict, repro="bug", *, got="7", check="out", **axes):
    """A cell that ran on GPU 0, an sm_90, unless `axes` say otherwise."""
    axes = {
        "toolkit": "13.0.88",
        "host": "gcc-12",
        "arch": "sm_90",
        "flags": "default",
        "route": "sass",
        "target": "sm_90",
        "driver": "13.0",
        "gpu": 0,
        "fails_run": verdict in _FINDINGS,
    } | axes
    name = f"{repro}:{axes['shape']}" if axes.get("shape") else repro
    release = f"{axes['compiler']}@{axes['toolkit']}" if "compiler" in axes else axes["toolkit"]
    path = "/".join([name, release, axes["host"], axes["arch"], "{}", axes["route"]])
    status = _STATUS.get(verdict, "fail")
    failures = (Failure(check, got, "42"),) if status == "fail" else ()
    axes.setdefault("observation", Observation(status, checks=1, failures=failures))
    axes["is_control"] = axes["flags"] == "control"
    axes.setdefault("control", "" if axes["is_control"] else path.format("control"))
    return CellResult(id=path.format(axes["flags"]), repro=repro, verdict=verdict, **axes)


def with_controls(cells):
    """Adds a passing control for each cell that lacks its own."""
    controls = {
        (one.control, one.gpu): msgspec.structs.replace(
            one,
            id=one.control,
            flags="control",
            is_control=True,
            control="",
            observation=Observation("pass", checks=1),
            verdict="pass",
            fails_run=False,
        )
        for one in cells
        if one.control
    }
    return [*(controls | {(one.id, one.gpu): one for one in cells}).values()]


def about(name, **fields):
    usual = {"title": f"Title of {name}", "source": "found here", "stage": "ptxas"}
    usual |= {"effect": "wrong-answer", "mechanism": "None.", "component": "fixture"}
    return About(**usual | fields)


def results(cells, path=None, *, finished=True, problem="", **run):
    """With a path, they are written there too."""
    usual = {
        "started": "2027-01-02T03:00:00Z",
        "node": "node1",
        "planned": len(cells),
        "driver": Driver("13.0", "580.178.04"),
        "gpus": [Gpu(n, "H100", "sm_90") for n in sorted({one.gpu for one in cells} - {-1})],
        "repros": {name: about(name) for name in {one.repro for one in cells}},
    }
    status = 2 if problem else int(any(one.fails_run for one in cells))
    end = End(status, 1.0, problem) if finished else None
    made = Results(path, Run(format=1, **usual | run), list(cells), end)
    if path:
        lines = [made.run, *cells, *filter(None, [end])]
        path.write_bytes(msgspec.json.Encoder().encode_lines(lines))
    return made
