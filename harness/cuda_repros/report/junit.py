"""The report as JUnit XML: a suite for each run and repro, a case for each cell."""

import functools
import xml.etree.ElementTree as ET
from collections import Counter, defaultdict
from collections.abc import Callable

from cuda_repros.model.results import CellResult, Run
from cuda_repros.report.overview import Overview, describe_failure, problems_of, run_labels
from cuda_repros.system.words import printable

_Clean = Callable[[str], str]
_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_report(overview: Overview) -> bytes:
    hide = overview.redactor.without_homes
    clean = functools.cache(lambda text: printable(hide(text)))
    root = ET.Element("testsuites", name="cuda-repros")
    # CI servers keep one case of each name, which could be the one that passes.
    for results, node in zip(overview.runs, run_labels(overview.runs), strict=True):
        run = results.run
        if problems := list(problems_of(results)):
            # Without a case of its own, a run that was killed early would read as green.
            case = ET.Element("testcase", classname="run", name=clean(results.path.name))
            ET.SubElement(case, "error", message=clean(f"the run is {'; '.join(problems)}"))
            root.append(_suite("run", run, [case]))
        if findings := results.machine_findings:
            case = ET.Element("testcase", classname="machine", name=printable(node))
            ET.SubElement(case, "failure", message=clean("; ".join(findings)))
            root.append(_suite("machine", run, [case]))
        cases = defaultdict(list)
        for cell in results.cells:
            name = clean(f"{overview.repros[cell.repro].component}.{cell.repro}")
            where = f" on {node}" if len(overview.runs) > 1 else ""
            if len(run.gpus) > 1 and cell.gpu >= 0:
                where += f" GPU {cell.gpu}"
            case = ET.Element("testcase", classname=name, name=printable(cell.id + where))
            _add_outcome(case, cell, clean)
            cases[name].append(case)
        root.extend([_suite(name, run, members) for name, members in cases.items()])
    for total in ("tests", *_TOTALS):
        root.set(total, str(sum(int(suite.attrib[total]) for suite in root)))
    ET.indent(root, space="")
    return bytes(ET.tostring(root, encoding="utf-8", xml_declaration=True))


def _suite(name: str, run: Run, cases: list[ET.Element]) -> ET.Element:
    outcomes = Counter(outcome.tag for case in cases for outcome in case)
    totals = {total: str(outcomes[tag]) for total, tag in _TOTALS.items()}
    where = {"hostname": printable(run.node), "timestamp": printable(run.started.removesuffix("Z"))}
    suite = ET.Element("testsuite", {"name": name, "tests": str(len(cases)), **totals, **where})
    suite.extend(cases)
    return suite


def _add_outcome(case: ET.Element, cell: CellResult, clean: _Clean) -> None:
    if cell.fails_run:
        tag = "error" if cell.verdict == "error" else "failure"
        outcome = ET.SubElement(case, tag, type=cell.verdict, message=clean(cell.reason))
        details = (failure.detail for failure in cell.observation.failures)
        lines = [describe_failure(cell), cell.command, *details]
        outcome.text = "\n".join(map(clean, filter(None, lines)))
    elif cell.verdict == "known":
        # As pytest writes an expected failure: it is neither a pass nor a finding.
        how = ", interpreted and not measured" if cell.interpreted else ""
        message = clean(f"known bug{how}: {describe_failure(cell)}")
        ET.SubElement(case, "skipped", type="known", message=message)
    elif cell.verdict == "skipped":
        ET.SubElement(case, "skipped", type="not-run", message=clean(cell.reason))
