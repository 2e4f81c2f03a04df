"""What expected/ has on a repro's cell, for a reader who has not seen it fail."""

from collections.abc import Iterator, Mapping, Sequence

from cuda_repros.expect.measurements import Measurements, Point, followed_axis, in_order
from cuda_repros.export.bug_report import Recorded
from cuda_repros.export.recording import Step
from cuda_repros.lookup.history import History, releases
from cuda_repros.model.compilers import CLANG, NVCC, family_of
from cuda_repros.model.conditions import NO_TARGET
from cuda_repros.model.expectations import Signature
from cuda_repros.model.versions import format_version, parse_version

_LISTED_WHOLE = 8  # Of a longer buffer, the harness records only the first differences.
# expected/ knows a GPU by its architecture.
_CLASS_OF = {
    "sm_70": "V100",
    "sm_75": "T4",
    "sm_80": "A100",
    "sm_86": "A40",
    "sm_89": "L40",
    "sm_90": "H100",
    "sm_100": "B200",
    "sm_120": "RTX 50",
}


def title_of(compiler: str) -> str:
    """What goes before a release."""
    return f"{compiler} with CUDA" if family_of(compiler) == CLANG else compiler


def recorded_failure(
    history: History, measured: Measurements, point: Point, steps: Sequence[Step]
) -> Recorded | None:
    """`steps` are those of the test of the point's shape."""
    signatures = history.expectation.signature
    usable = [one for one in signatures if point.interpreted or not one.interpreted]
    lines = [*_build_errors(usable), *_wrong_values(usable, steps)]
    return Recorded(_place_of(point, measured), "\n".join(lines)) if lines else None


def _place_of(point: Point, measured: Measurements) -> str:
    built = f"{title_of(point.compiler)} {point.toolkit}"
    if point.interpreted:
        return (
            f"Interpreted, and not measured on a GPU: the {point.arch} machine code from {built} "
            "ran in our interpreter"
        )
    if point.target == NO_TARGET:
        return f"Measured with {built}" + (f" and {point.host}" if point.compiler == NVCC else "")
    drivers = in_order(
        "driver",
        {
            other.driver
            for other, failed in measured.items()
            if failed and other.driver and other._replace(driver=point.driver) == point
        },
    )
    gpu_class = f" ({_CLASS_OF[point.target]} class)" if point.target in _CLASS_OF else ""
    under = f", under driver {', '.join(drivers)}" if drivers else ""
    return f"Measured with {built} on an {point.target} GPU{gpu_class}{under}"


def _got(signature: Signature) -> str:
    if signature.got is not None:
        return signature.got
    return f"a match of {signature.matches}" if signature.matches else "something else"


def _build_errors(signatures: Sequence[Signature]) -> Iterator[str]:
    for one in signatures:
        if one.check.startswith("build/"):
            yield f"{one.check.removeprefix('build/')}: {_got(one)}"


def _wrong_values(signatures: Sequence[Signature], steps: Sequence[Step]) -> Iterator[str]:
    checks = [one for step in steps for one in (step, *step.steps) if _wanted(one)]
    for step in checks:
        values = [_got(one) for one in signatures if one.check == step.name and _fits(one, step)]
        if values:
            yield f"{step.name}: got {' or '.join(dict.fromkeys(values))}; want {_wanted(step)}"
    # Such as a crash, or the end of the time.
    for one in signatures:
        if one.check in ("process", "time", "load", "download"):
            yield f"{one.check}: {_got(one)}"


def _fits(signature: Signature, step: Step) -> bool:
    """Shapes share their signatures, and may give one name to buffers of different lengths."""
    if not isinstance(step.want, list) or signature.got is None:
        return True
    if len(step.want) > _LISTED_WHOLE:
        return signature.got.endswith(f" of {len(step.want)} differ)")
    return "[" not in signature.got and signature.got.count(",") == len(step.want) - 1


def _wanted(step: Step) -> str:
    if isinstance(step.want, list):
        more = ", ..." if step.want[4 * _LISTED_WHOLE :] else ""
        return ", ".join(step.want[: 4 * _LISTED_WHOLE]) + more
    if step.op == "text":
        return f"{'a' if step.wanted else 'no'} match of {step.pattern}"
    if step.op in ("status", "require"):
        return f"error {step.want}" if step.want else "success"
    return ""


def newest_release_of_repro(history: History, measured: Measurements, point: Point) -> str:
    """In the exported setting first, as another shape or route may have fared differently."""
    axis = followed_axis(history.repro.about.stage, point)
    free = {"toolkit": point.toolkit, "driver": point.driver, "tool_version": point.tool_version}
    if point.compiler != NVCC:  # Its `host` may be the nvcc that wrote its PTX.
        free["host"] = point.host
    fails: dict[str, bool] = {}
    for other, failed in measured.items():
        if other._replace(**free) == point:
            version = getattr(other, axis)
            fails[version] = failed or fails.get(version, False)
    tool = (
        "The library's version" if history.repro.about.stage == "library" else "The tool's version"
    )
    name = {"toolkit": title_of(point.compiler), "driver": "driver", "tool_version": tool}[axis]
    said = newest_release(name, {v: fails[v] for v in in_order(axis, fails)}, axis == "toolkit")
    if point.interpreted:
        said = f"Interpreted: {said}"
    if history.is_in_clang:
        sound = [name for name, one in history.compilers.items() if not any(one.values())]
        said += f" {sound[-1]} does not have it." if sound else ""
    drivers = history.timelines["driver"]
    if axis == "toolkit" and any(drivers.values()):
        said += f" Where the driver has a part: {newest_release('driver', drivers, False)}"
    return said


def newest_release(name: str, fails: Mapping[str, bool], of_toolkit: bool = True) -> str:
    """`fails` has the versions that were tried, oldest first."""
    if not any(fails.values()):
        return ""
    *_, newest = versions = list(fails)
    is_latest = of_toolkit and parse_version(newest)[:2] >= releases()[-1]
    subject = f"{name} {newest}, the newest {'that we know' if is_latest else 'that was tried'},"
    if fails[newest]:
        said = f"{subject} still has the bug."
    else:
        last_bad = max(at for at, version in enumerate(versions) if fails[version])
        said = f"{subject} does not have the bug: it is fixed since {versions[last_bad + 1]}."
    if of_toolkit and not is_latest:
        said += f" CUDA {format_version(releases()[-1])} was not tried."
    return said
