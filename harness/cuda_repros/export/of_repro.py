"""A repro as a bug report: its cheapest failing cell, with a `main` from its test."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from cuda_repros.engine.plan import REFERENCE_ARCHITECTURE
from cuda_repros.expect.measurements import Measurements, Point, exact_axes, read_measurements
from cuda_repros.export.bug_report import BugReport
from cuda_repros.export.evidence import newest_release_of_repro, recorded_failure
from cuda_repros.export.program import with_main
from cuda_repros.export.recording import Step, record
from cuda_repros.lookup.history import History, load_history
from cuda_repros.model.architectures import parse_architecture
from cuda_repros.model.catalogue import FOUND_HERE, UNLINKED, Recipe, Repro, load_catalogue
from cuda_repros.model.flags import with_phase
from cuda_repros.model.matrix import DEFAULT, FLAG_SETS
from cuda_repros.model.versions import parse_version
from cuda_repros.source.tokens import without_comments
from cuda_repros.system.errors import UserError, did_you_mean
from cuda_repros.toolchain.cache import Cache
from cuda_repros.toolchain.find import find_toolkits, resolve_toolkit
from cuda_repros.toolchain.pairing import catalogue_compiler
from cuda_repros.toolchain.toolkit import Toolkit
from cuda_repros.triage.subject import read_source

_LISTINGS = {"symbols": "nm -C ./*.o", "ptx": "cat repro.ptx"}
_VERSION_OF = {"toolkit": "nvcc", "driver": "driver", "tool_version": "tool"}


def bug_of_repro(
    name: str, catalogues: Sequence[Path], wishes: Sequence[str], arch: str | None
) -> BugReport:
    """`name` is an id, or id:shape."""
    repro_id, _, shape = name.partition(":")
    repro, *others = load_catalogue(catalogues, [repro_id])
    if others:
        raise UserError(f"'{repro_id}' matches several repros; export one at a time")
    if shape and shape not in repro.shapes:
        raise UserError(f"{repro.id} has no shape '{shape}'{did_you_mean(shape, repro.shapes)}")
    history = load_history(repro)
    # A block that a person wrote with a range or an open axis names no cell to export.
    exact = [block for block in history.expectation.measured if exact_axes(block)]
    expectation = msgspec.structs.replace(history.expectation, measured=exact)
    measured = {
        point: failed
        for point, failed in read_measurements(expectation).items()
        if point.flags in FLAG_SETS and shape in ("", point.shape) and arch in (None, point.arch)
    }
    at_hand = {t.version: t for t in [*map(resolve_toolkit, wishes)] or find_toolkits()}
    point = _plainest_failure(measured, list(at_hand), list(repro.shapes))
    shape = point.shape if point else shape or next(iter(repro.shapes))
    recipe = repro.shapes[shape]
    toolkit = at_hand.get(point.toolkit if point else "") or _fallback(at_hand, wishes)

    usual = next(map(parse_architecture, recipe.architectures), REFERENCE_ARCHITECTURE)
    arch = point.arch if point else arch or str(usual)
    by_driver = point.route == "jit" if point else "sass" not in recipe.routes
    arch_flag = f"-arch={arch.replace('sm_', 'compute_') if by_driver else arch}"
    swept = FLAG_SETS[point.flags] if point else ()
    phase = tuple if recipe.traits.runs else with_phase

    about = repro.about
    with_toolkit = (
        point._replace(toolkit=toolkit.version) if point and not point.interpreted else None
    )
    bug = BugReport(
        title=about.title,
        stage="driver-jit" if by_driver and about.stage == "ptxas" else about.stage,
        facts={
            "Newest release": newest_release_of_repro(history, measured, point) if point else "",
            "Mechanism, as we read it": about.mechanism,
            "Workaround": about.workaround,
            "NVIDIA bug number": about.vendor_bug,
            "Architectures": _architectures(history),
        },
        link="" if about.source in (FOUND_HERE, UNLINKED) else about.source,
        versions=_version_table(history),
        files=_used_files(repro, recipe),
        inputs=repro.sources,
        flags=(arch_flag, *phase((*recipe.flags, *swept))),
        control=(arch_flag, *phase(recipe.control_flags())) if recipe.has_control else None,
        compiler=catalogue_compiler(toolkit, Cache()),
        should_fail=measured.get(with_toolkit) if with_toolkit else None,
        needs_gpu=recipe.needs_gpu,
        fails_to_build=not repro.test
        or any(one.check.startswith("build/") for one in history.expectation.signature),
        compile_seconds=recipe.compile_seconds,
        env=recipe.env,
    )
    if point and point.interpreted:
        bug.caveats.append(
            f"For {arch} the bug was seen with nvcc {point.toolkit} in an interpreter of the "
            "machine code, and was not measured on a GPU."
        )
    elif point and point.toolkit != toolkit.version:
        bug.caveats.append(
            f"The bug was measured with nvcc {point.toolkit}, which was not used here."
        )
    steps = record(repro, shape)
    _add_test(bug, recipe, steps)
    bug.recorded = point and recorded_failure(history, measured, point, steps)
    return bug


def _used_files(repro: Repro, recipe: Recipe) -> dict[str, str]:
    """The sources and what they or the flags name. Notes and an editor's files stay at home."""
    others = [path for path in sorted(repro.folder.rglob("*")) if path.is_file()]
    files = {name: read_source(repro.folder / name) for name in repro.sources}
    texts = [*recipe.flags, *recipe.control, *map(without_comments, files.values())]
    for text in texts:
        for path in others:
            name = str(path.relative_to(repro.folder))
            if name not in files and re.search(
                rf"(?<![\w.-]){re.escape(path.name)}(?![\w.])", text
            ):
                files[name] = read_source(path)
                texts.append(without_comments(files[name]))
    return files


def _plainest_failure(
    measured: Measurements, at_hand: list[str], shapes: list[str]
) -> Point | None:
    def plainness(point: Point) -> tuple[object, ...]:
        return (
            not point.interpreted,
            point.toolkit in at_hand,
            point.route != "jit",
            point.arch == point.target,
            point.flags == DEFAULT,
            parse_version(point.toolkit),
            -shapes.index(point.shape),
            point.arch,
        )

    failures = [point for point, failed in measured.items() if failed and point.shape in shapes]
    return max(failures, key=plainness, default=None)


def _fallback(at_hand: dict[str, Toolkit], wishes: Sequence[str]) -> Toolkit:
    return [*at_hand.values()][-1] if wishes else resolve_toolkit(DEFAULT)


def _architectures(history: History) -> str:
    if len(history.architectures) < 2:
        return ""
    facts = [f"{where}: {what}." for where, what in history.architecture_facts().items()]
    if any(found.interpreted for found in history.architectures.values()):
        facts.append("What is interpreted ran in our interpreter of the machine code, on no GPU.")
    return " ".join(facts)


def _version_table(history: History) -> dict[str, str]:
    return {
        f"{_VERSION_OF[axis]} {version}": "fails" if failed else "passes"
        for axis, timeline in history.timelines.items()
        for version, failed in timeline.items()
    }


def _add_test(bug: BugReport, recipe: Recipe, steps: list[Step]) -> None:
    bug.text_checks = [step for step in steps if step.op == "text"]
    bug.listing = _LISTINGS[recipe.listing] if recipe.listing else ""
    if not recipe.traits.runs:
        return
    sessions = [step for step in steps if step.op == "tool"]
    if len(sessions) > 1:
        raise UserError("the test starts its tool more than once; give each session a shape")
    for session in sessions:
        arguments = [str(argument) for argument in session.arguments]
        if session.tool == "cuda-gdb":
            commands = ("set breakpoint pending on", *arguments)
            flags = (word for command in commands for word in ("-ex", command))
            arguments = ["-batch", "-nx", "-return-child-result", *flags, "--args"]
        bug.tool, bug.run_seconds, steps = (session.tool, *arguments), 120, session.steps
    bug.is_program = bug.own_main = True
    optimised = recipe.traits.needs_runtime and any("-O" in flag for flag in recipe.flags)
    bug.files["repro.cu"] = with_main(
        bug.files["repro.cu"], steps, on_gpu=recipe.needs_gpu, optimised=optimised
    )
