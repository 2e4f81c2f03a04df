"""A sweep whose programs run on another machine: the folder that goes there and comes back."""

import hashlib
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import msgspec

from cuda_repros.model import flags as nvcc
from cuda_repros.model.architectures import parse_architecture
from cuda_repros.system.errors import UserError
from cuda_repros.system.files import scratch_folder, write_atomically
from cuda_repros.system.processes import in_parallel
from cuda_repros.triage import controls
from cuda_repros.triage.bench import REPEATS, Bench, Configuration, LiveBench
from cuda_repros.triage.execution import RUN_PROGRAM, Execution, read_execution
from cuda_repros.triage.outputs import unoptimised
from cuda_repros.triage.sanitizers import SLOWDOWN, read_finding, tools_for
from cuda_repros.triage.subject import Subject, encoded
from cuda_repros.triage.survey import why_unbuilt
from cuda_repros.triage.trial import (
    PROGRAM,
    RUN,
    Trial,
    build_in,
    canary_problem,
    gpu_canary,
    judge_run,
)

FORMAT = 1
MANIFEST = "sweep.json"
_CHECKSUMS = "checksums"
_RUN_PACK = Path(__file__).with_name("run_pack.sh")
_PARTS = ("programs", "lib", "results")


class Build(msgspec.Struct, eq=False):
    name: str
    version: str
    flags: tuple[str, ...]
    role: str  # `canary`, `subject` or `control`.
    built: Trial = Trial("skipped")


class Manifest(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    file: str
    text: bytes
    flags: tuple[str, ...]
    target: str
    builds: list[Build]


class _Versioned(msgspec.Struct):
    format: int


def write_sweep_pack(bench: LiveBench, folder: Path) -> dict[str, Trial]:
    """Returns each toolkit's build; one that succeeded is `skipped`, as nothing ran."""
    if not bench.subject.is_program:
        raise UserError("only a program needs a pack: this file is judged by whether it builds")
    if folder.exists() and not (folder / MANIFEST).exists() and any(folder.iterdir()):
        raise UserError(f"{folder} exists and is not a sweep's pack; name a new or empty folder")
    builds = list(_planned(bench))
    files: dict[str, bytes] = {}
    for build, (built, content) in in_parallel(lambda b: _build(bench, b), builds, bench.jobs):
        build.built = built
        if content:
            files[f"programs/{build.name}"] = content
            runtime = bench.compiler(build.version).toolkit.runtime_library
            files[f"lib/{build.version}/{runtime.name}"] = runtime.read_bytes()
    own = {build.version: build.built for build in builds if build.role == "subject"}
    if all(trial.outcome == "skipped" for trial in own.values()):
        raise UserError(why_unbuilt(own[bench.versions[-1]]))

    subject = bench.subject
    manifest = Manifest(
        file=str(subject.path),
        text=encoded(subject.flattened.text),
        flags=subject.flags,
        target=str(bench.target or ""),
        builds=builds,
    )
    files |= {
        MANIFEST: msgspec.json.encode(manifest),
        "run.sh": _RUN_PACK.read_bytes(),
        RUN_PROGRAM.name: RUN_PROGRAM.read_bytes(),
        "deadlines": f"{bench.seconds:g} {SLOWDOWN * bench.seconds:g}\n".encode(),
        "runs": "".join(f"{line}\n" for line in _runs(bench, builds)).encode(),
    }
    _write(folder, files)
    waiting = Trial("skipped", RUN, "built, not run: it is in the pack")
    return {v: waiting if trial.outcome == "pass" else trial for v, trial in own.items()}


def _planned(bench: LiveBench) -> Iterator[Build]:
    """Nobody knows yet which toolkits fail, so each gets the controls that tell the stage."""
    flags = bench.subject.flags
    changes = [controls.PLAIN_PTXAS, controls.DEBUG, controls.whole_program(flags)]
    changes += filter(
        None, [controls.unoptimised_host(flags), controls.by_ptxas(flags, bench.target)]
    )
    for version in bench.versions:
        yield Build(f"{version}-canary", version, gpu_canary(bench.subject).flags, "canary")
        yield Build(version, version, flags, "subject")
        others = [change.applied_to(flags) for change in changes]
        others.append(unoptimised(bench, version).flags)
        for number, other in enumerate(o for o in dict.fromkeys(others) if o != flags):
            yield Build(f"{version}-control{number}", version, other, "control")


def _build(bench: LiveBench, build: Build) -> tuple[Trial, bytes]:
    subject = gpu_canary(bench.subject) if build.role == "canary" else bench.subject
    shared = (*nvcc.without(build.flags, ("-cudart", "--cudart")), "-cudart", "shared")
    try:
        compiler = bench.compiler(build.version)
    except UserError as error:
        return Trial("skipped", signature=str(error)), b""
    with scratch_folder() as scratch:
        built = build_in(Path(scratch), subject.with_flags(shared), compiler)
        program = Path(scratch, PROGRAM)
        if built.outcome != "pass":
            return built, b""
        if not program.exists():
            raise UserError("under these flags the file has no `main`, so it needs no pack")
        subprocess.run(["strip", program], check=True)
        return built, program.read_bytes()


def _runs(bench: Bench, builds: list[Build]) -> Iterator[str]:
    ready = [build for build in builds if build.built.outcome == "pass"]
    canaries = {build.version for build in ready if build.role == "canary"}
    ready = [build for build in ready if build.version in canaries]
    ready.sort(key=lambda build: -bench.versions.index(build.version))
    plain = [b for b in ready if (b.version, b.flags) == unoptimised(bench, b.version)]
    for build in ready:
        yield f"{build.name} {build.version} {build.role}"
        if build.role == "subject" or build in plain[:1]:
            yield from (f"{build.name} {build.version} repeat {n}" for n in range(REPEATS))
        # A sanitizer is slow, and may not read the code of toolkits newer than itself.
        if build in (*plain[:1], *plain[-1:]):
            yield f"{build.name} {build.version} sanitized {' '.join(tools_for(bench.subject))}"


def _write(folder: Path, files: dict[str, bytes]) -> None:
    for part in _PARTS:
        shutil.rmtree(folder / part, ignore_errors=True)
    sums = (f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    everything = {MANIFEST: files[MANIFEST], **files, _CHECKSUMS: "".join(sums).encode()}
    for name, content in everything.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        executable = name == "run.sh" or name.startswith("programs/")
        write_atomically(folder / name, content, executable=executable)


class PackBench(Bench):
    """Answers from the results that the pack's run.sh left in it."""

    def __init__(self, folder: Path) -> None:
        manifest = _read_manifest(folder)
        self._results = folder / "results"
        receipt = self._results / _CHECKSUMS
        if not receipt.exists():
            raise UserError(f"{folder} has no complete results/: run its run.sh where the GPU is")
        if receipt.read_bytes() != (folder / _CHECKSUMS).read_bytes():
            raise UserError(f"{self._results} is from another pack")
        text = manifest.text.decode(errors="surrogateescape")
        self.subject = Subject(Path(manifest.file), text, manifest.flags)
        self.target = parse_architecture(manifest.target) if manifest.target else None
        self.versions = list(dict.fromkeys(build.version for build in manifest.builds))
        self._builds = {(b.version, b.flags): b for b in manifest.builds if b.role != "canary"}

    def _execution(self, name: str) -> Execution | None:
        try:
            return read_execution(self._results / name) if (self._results / name).exists() else None
        except (OSError, ValueError) as error:
            raise UserError(f"{self._results / name} is damaged: {error}") from error

    def trial(self, configuration: Configuration) -> Trial:
        build = self._builds.get(configuration)
        if build is None or build.built.outcome != "pass":
            return build.built if build else Trial("skipped", signature="not in the pack")
        execution, canary = self._execution(build.name), self._execution(f"{build.version}-canary")
        if execution is None or canary is None:
            return Trial("skipped", RUN, "built, not run: the results do not have it")
        return judge_run(execution, canary_problem(canary))

    def repeats(self, configuration: Configuration) -> list[Execution]:
        """Only the first of the programs that behaved alike was repeated."""
        mine = self.trial(configuration).execution
        for build in self._builds.values():
            first = self._execution(build.name)
            if first and mine and (first.status, first.stdout) == (mine.status, mine.stdout):
                runs = [self._execution(f"{build.name}.{n}") for n in range(REPEATS)]
                if all(runs):
                    return list(filter(None, runs))
        return []

    def sanitize(self, configuration: Configuration) -> str | None:
        """The pack could not know which build to check, so it checked unoptimised ones."""
        for build in reversed(self._builds.values()):
            canary = self._execution(f"{build.version}-canary.memcheck")
            runs = [self._execution(f"{build.name}.{tool}") for tool in tools_for(self.subject)]
            if canary and canary.status == 0 and read_finding(canary) == "" and all(runs):
                findings = (read_finding(run) for run in runs if run)
                return next((finding for finding in findings if finding != ""), "")
        return None


def _read_manifest(folder: Path) -> Manifest:
    try:
        content = (folder / MANIFEST).read_bytes()
        if (version := msgspec.json.decode(content, type=_Versioned).format) != FORMAT:
            raise UserError(f"{folder}: format {version}; this release reads format {FORMAT}")
        return msgspec.json.decode(content, type=Manifest)
    except (OSError, msgspec.DecodeError) as error:
        raise UserError(f"{folder} is neither a file nor a sweep's pack: {error}") from error
