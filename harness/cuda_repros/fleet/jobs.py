"""Gives each node one job, waits for them until the deadline, and cancels what is left."""

import contextlib
import math
import re
import shlex
import signal
import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.engine.launch import program_of
from cuda_repros.fleet import slurm
from cuda_repros.fleet.hostlist import fold
from cuda_repros.fleet.roster import ROSTER, Roster, log_file, results_file, write_roster
from cuda_repros.model.pack import pack_program
from cuda_repros.model.results import read_results
from cuda_repros.system.errors import UserError, did_you_mean
from cuda_repros.system.files import write_atomically
from cuda_repros.toolchain.tools import tool_search_path

_EXPECTATIONS = "expectations.json"
_LONGEST_PAUSE_SECONDS = 5.0
_REFUSALS_TO_GIVE_UP = 20


class _NoJobAcceptedError(UserError):
    """Nothing ran, so there is nothing to report."""


@dataclass(frozen=True, kw_only=True)
class FleetRequest:
    pack: Path
    folder: Path
    deadline_seconds: int
    nodes: str = ""
    partition: str = ""
    reservation: str = ""
    expect_gpus: int | None = None
    baseline: Path | None = None
    expectations: Path | None = None  # A site's, as JSON.
    run_options: Sequence[str] = ()
    variables: Sequence[str] = ()
    sbatch_options: Sequence[str] = ()


def run_fleet(request: FleetRequest) -> bool:
    """Fills the request's folder. Returns False if a signal cut it short."""
    deadline = time.monotonic() + request.deadline_seconds
    _check(request)
    nodes = _chosen_nodes(request)
    request.folder.mkdir(parents=True, exist_ok=True)
    if request.expectations:  # The nodes may not see the submitter's cache.
        write_atomically(request.folder / _EXPECTATIONS, request.expectations.read_bytes())
    campaign = _Campaign(request, nodes, deadline)
    with _noting_signals(campaign.signals):
        try:
            campaign.run()
        except _NoJobAcceptedError:  # The mended command may name this folder again.
            for name in (ROSTER, _EXPECTATIONS):
                (request.folder / name).unlink(missing_ok=True)
            raise
    return not campaign.signals


def _check(request: FleetRequest) -> None:
    program_of(request.pack)
    # An earlier run's file would pass for the report of a node that is dead now.
    if request.folder.exists() and (request.folder.is_file() or any(request.folder.iterdir())):
        raise UserError(f"{request.folder} exists and is not empty; name a new folder")
    if request.baseline and not any(request.baseline.glob("*.jsonl")):
        raise UserError(f"the baseline {request.baseline} is not the folder of an earlier fleet")
    for setting in request.variables:
        if not re.match(r"[A-Za-z_][A-Za-z0-9_]*=", setting):
            raise UserError(f"--env takes NAME=VALUE, not '{setting}'")
    for option in request.sbatch_options:
        if not option.startswith("-"):
            raise UserError(f"--sbatch takes one whole option such as --qos=high, not '{option}'")


def _chosen_nodes(request: FleetRequest) -> list[slurm.Node]:
    if not (request.nodes or request.partition or request.reservation):
        raise UserError("say which nodes to test, with --nodes, --partition or --reservation")
    known = slurm.all_nodes()
    limits: dict[str, set[str]] = {}
    if wish := request.partition:
        partitions = {name for node in known.values() for name in node.partitions}
        if wish not in partitions:
            raise UserError(f"Slurm has no partition '{wish}'{did_you_mean(wish, partitions)}")
        members = {name for name, node in known.items() if wish in node.partitions}
        limits[f"the partition {wish}"] = members
    if wish := request.reservation:
        reservations = slurm.reservations()
        if wish not in reservations:
            raise UserError(f"Slurm has no reservation '{wish}'{did_you_mean(wish, reservations)}")
        limits[f"the reservation {wish}"] = set(slurm.expand(reservations[wish]))
    if request.nodes:
        names = set(slurm.expand(request.nodes))
    else:
        names = set.intersection(*limits.values())
    for where, members in {"any partition": set(known), **limits}.items():
        if outside := names - members:
            raise UserError(f"not in {where}: {fold(outside)}")
    if not names:
        raise UserError(f"{' and '.join(limits)} have no node in common")
    return [known[name] for name in sorted(names)]


@contextlib.contextmanager
def _noting_signals(received: list[int]) -> Iterator[None]:
    """An exception could strike between submitting a job and cancelling it; a note cannot."""
    before = {
        number: signal.signal(number, lambda caught, _: received.append(caught))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _say(text: str) -> None:
    with contextlib.suppress(OSError):  # After a hang-up there is no terminal.
        print(text, file=sys.stderr, flush=True)


def _can_be_baseline(path: Path) -> bool:
    try:
        results = read_results(path)
    except UserError:
        return False
    return results.complete and not (results.end and results.end.problem)


class _Campaign:
    def __init__(self, request: FleetRequest, nodes: list[slurm.Node], deadline: float) -> None:
        self.signals: list[int] = []
        self._request, self._nodes, self._deadline = request, nodes, deadline
        # The name is how we find and cancel our jobs, even one whose id sbatch never printed.
        self._name = f"cuda-repros-{uuid.uuid4().hex[:12]}"
        self._fates = {node.name: "no job was submitted in time" for node in nodes}
        self._waiting: dict[str, str] = {}  # A node for each job's id.
        self._last_seen: dict[str, slurm.Job] = {}
        self._without_baseline: list[str] = []
        self._tool_search_path = tool_search_path()

    def run(self) -> None:
        self._save(dict.fromkeys(self._fates, "the fleet command did not see its job end"))
        try:
            self._submit_all()
            self._wait()
        finally:
            self._cancel_rest()
            self._save(self._fates)

    @property
    def _is_over(self) -> bool:
        return bool(self.signals) or time.monotonic() >= self._deadline

    def _save(self, fates: dict[str, str]) -> None:
        write_roster(self._request.folder, Roster(job_name=self._name, nodes=fates))

    def _submit_all(self) -> None:
        refusals = []
        for node in self._nodes:
            if not node.takes_jobs:
                self._fates[node.name] = f"{node.state} in Slurm ({node.reason}), so it got no job"
            elif not self._is_over:
                try:
                    job = slurm.submit(self._sbatch_options(node), self._script(node))
                    self._waiting[job] = node.name
                except slurm.SlurmError as error:
                    self._fates[node.name] = f"its job was refused: {error}"
                    refusals.append(error)
            if len(refusals) == _REFUSALS_TO_GIVE_UP and not self._waiting:
                break
        if refusals and not self._waiting:
            raise _NoJobAcceptedError(f"Slurm accepted no job: {refusals[0]}")
        if self._without_baseline:
            _say(f"The baseline has no complete run of {fold(self._without_baseline)}")
        _say(f"Jobs submitted: {len(self._waiting)}, named {self._name}")

    def _sbatch_options(self, node: slurm.Node) -> list[str]:
        request = self._request
        minutes = math.ceil(request.deadline_seconds / 60)
        return [
            "--exclusive",
            f"--time={minutes}",
            # Should we be killed, Slurm itself drops a job that has not started by our deadline.
            f"--deadline=now+{2 * minutes + 1}minutes",
            *([f"--gres=gpu:{node.gpus}"] if node.gpus else []),
            *([f"--reservation={request.reservation}"] if request.reservation else []),
            f"--partition={request.partition or node.partitions[0]}",
            *request.sbatch_options,  # The last of a repeated option counts.
            "--no-requeue",  # If the user's last option lacks its value, it takes only this.
            f"--job-name={self._name}",
            f"--nodelist={node.name}",
            "--nodes=1",
            "--export=ALL",
            "--chdir=/",
            # Slurm would expand a % in the folder's name, so the script opens its own log.
            "--output=/dev/null",
        ]

    def _script(self, node: slurm.Node) -> str:
        request = self._request
        folder = request.folder.absolute()
        command = [str(pack_program(request.pack)), "run", "--require-gpu"]
        command += (f"--results={results_file(folder, node.name)}", *request.run_options)
        # Slurm counts MIG instances, of which a process does not see all.
        if gpus := request.expect_gpus or (0 if node.has_mig else node.gpus):
            command.append(f"--expect-gpus={gpus}")
        if request.expectations:
            command.append(f"--expectations={folder / _EXPECTATIONS}")
        if request.baseline:
            earlier = results_file(request.baseline.absolute(), node.name)
            if _can_be_baseline(earlier):
                command.append(f"--baseline={earlier}")
            else:
                self._without_baseline.append(node.name)
        lines = [
            "#!/bin/sh",
            # Coming first, this also ends sbatch's search for #SBATCH lines.
            "unset LD_LIBRARY_PATH LD_PRELOAD",
            f"exec >{shlex.quote(str(log_file(folder, node.name)))} 2>&1",
            f'export PATH="$PATH":{shlex.quote(self._tool_search_path)}',
            *(f"export {shlex.quote(setting)}" for setting in request.variables),
            f"exec {shlex.join(command)}",
        ]
        return "\n".join(lines) + "\n"

    def _wait(self) -> None:
        pause = 0.25
        while self._waiting:
            wake = time.monotonic() + pause
            while time.monotonic() < wake and not self._is_over:
                time.sleep(0.05)
            pause = min(pause * 1.3, _LONGEST_PAUSE_SECONDS)
            self._poll()
            if self._is_over:
                return

    def _poll(self) -> None:
        try:
            self._last_seen = slurm.jobs_named(self._name)
        except slurm.SlurmError as error:  # A busy controller; the jobs go on.
            _say(str(error))
            return
        before = len(self._waiting)
        for job in list(self._waiting):
            seen = self._last_seen.get(job)
            if seen is None or seen.ended:
                how = f" as {seen.state}" if seen and seen.state != "COMPLETING" else ""
                self._fates[self._waiting.pop(job)] = f"its job ended{how}"
        if 0 < len(self._waiting) < before:
            _say(f"Waiting for {fold(self._waiting.values())}")

    def _cancel_rest(self) -> None:
        when = "at the interrupt" if self.signals else "at the deadline"
        for job, node in self._waiting.items():
            seen = self._last_seen.get(job, slurm.Job("unfinished", ""))
            why = f" ({seen.reason})" if seen.state == "PENDING" else ""
            self._fates[node] = f"its job was still {seen.state.lower()} {when}{why}"
        try:
            slurm.cancel_named(self._name)
        except slurm.SlurmError as error:
            _say(f"Jobs may be left: run `scancel --name={self._name}`. {error}")
