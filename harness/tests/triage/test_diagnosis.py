"""What a sweep concludes from programs' runs, with the runs made up."""

import itertools
from pathlib import Path

import pytest

from cuda_repros.engine.programs import judge_execution
from cuda_repros.model.architectures import parse_architecture
from cuda_repros.model.pack import BuildOutcome
from cuda_repros.model.results import Execution
from cuda_repros.system.errors import UserError
from cuda_repros.triage.bench import Bench
from cuda_repros.triage.sanitizers import only_warns_of_races, read_finding
from cuda_repros.triage.similar import similar_repros
from cuda_repros.triage.subject import Subject, read_source
from cuda_repros.triage.summary import describe
from cuda_repros.triage.sweep import sweep_bench
from cuda_repros.triage.trial import Trial
from support import write_repro

VERSIONS = ["12.0.76", "12.4.131", "12.6.85", "12.9.86", "13.2.51"]


class MadeUpBench(Bench):
    """`behave(version, flags)` gives an exit status, None for a timeout, or an output."""

    def __init__(self, behave, flags, finding, text):
        self.subject = Subject(Path("/app.cu"), text, tuple(flags.split()))
        self.versions, self.target = VERSIONS, parse_architecture("sm_90")
        self.behave, self.finding, self.asked = behave, finding, set()

    def run(self, configuration):
        self.asked.add(configuration.version)
        did = self.behave(configuration.version, " ".join(configuration.flags))
        return Execution(*((0, did) if isinstance(did, str) else (did, "")), "", "loaded")

    def trial(self, configuration):
        return Trial(run=judge_execution(self.run(configuration)))

    def repeats(self, configuration):
        return [self.run(configuration) for _ in range(3)]

    def sanitize(self, configuration):
        return self.finding


def sweep(behave, flags="-arch=sm_90", finding="", right=None, text="int main() {}"):
    return sweep_bench(MadeUpBench(behave, flags, finding, text), right, ())


def failing(result):
    return [toolkit.version for toolkit in result.toolkits if toolkit.outcome == "fail"]


def test_a_bug_that_comes_and_goes_has_two_ranges():
    result = sweep(lambda version, _: int(version in ("12.4.131", "12.6.85", "13.2.51")))
    assert "12.4.131 to 12.6.85, 13.2.51" in describe(result)
    assert result.own_fault == []


@pytest.mark.parametrize(
    ("flags", "is_right", "stage"),
    [
        ("-arch=sm_90", lambda f: "-Xptxas -O0" in f or "-G" in f, "ptxas"),
        ("-arch=sm_90", lambda f: "-G" in f, "nvvm"),
        ("-arch=sm_80", lambda f: "code=sm_90" in f or "-G" in f, "driver-jit"),
        ("-arch=sm_90 -rdc=true", lambda f: "-rdc" not in f, "nvlink"),
        ("-arch=sm_90 -O3", lambda f: "-O3" not in f, "host-compiler"),
        ("-arch=sm_90", lambda f: False, "unknown"),
    ],
)
def test_the_flags_that_avoid_it_tell_the_stage(flags, is_right, stage):
    assert sweep(lambda _, f: int(not is_right(f)), flags).stage == stage


def test_only_the_flags_that_matter_are_kept():
    result = sweep(
        lambda _, f: int("--use_fast_math" in f and "-maxrregcount 32" in f),
        "-arch=sm_90 -lineinfo --use_fast_math -DX -maxrregcount 32",
    )
    assert result.fewest_flags == ("-arch=sm_90", "--use_fast_math", "-maxrregcount", "32")
    avoided = list(map(str, result.avoided_by))
    assert avoided == ["without --use_fast_math", "without -maxrregcount 32"]


def test_a_sanitizer_finding_is_the_files_own_fault():
    result = sweep(lambda _, f: int("-G" not in f), finding="compute-sanitizer: Invalid read")
    assert result.own_fault == ["compute-sanitizer: Invalid read"]


def test_an_unchecked_program_is_not_called_clean():
    assert "No sanitizer" in sweep(lambda _, f: int("-G" not in f), finding=None).notes[0]


def test_a_like_signature_may_quote_other_names(tmp_path):
    known = '[[signature]]\ncheck = "build/nvlink"\ngot = "{}"\n[[fails]]\n'
    write_repro(tmp_path, "alike", "", expected=known.format("(odd) clash of '_Z1f' in 'a.o'"))
    write_repro(tmp_path, "unlike", "", expected=known.format("(odd) loss of '_Z1f' in 'a.o'"))
    failure = Trial(BuildOutcome("failed", "nvlink", "(odd) clash of '_Z4mine' in 'subject.o'"))
    found = similar_repros(failure, "nvlink", {"12.6.85": True}, [tmp_path])
    assert [(one.id, one.same_range) for one in found] == [("alike", True)]


def test_an_endless_program_cuts_the_sweep_short():
    bench = MadeUpBench(lambda *_: None, "-arch=sm_90", "", "int main() {}")
    assert "--timeout" in sweep_bench(bench, None, ()).own_fault[0]
    assert bench.asked == {VERSIONS[0], VERSIONS[-1]}


def test_a_hang_that_a_flag_avoids_is_a_bug():
    result = sweep(lambda _, f: 0 if "-G" in f else None)
    assert (failing(result), result.stage, result.own_fault) == (VERSIONS, "nvvm", [])


def test_unoptimised_output_outvotes_a_wrong_majority():
    result = sweep(lambda v, f: "sum 60" if "-G" in f or v == VERSIONS[0] else "sum 24")
    assert (failing(result), result.right_output) == (VERSIONS[1:], "sum 60")


def test_output_that_is_wrong_on_every_toolkit_is_found():
    assert failing(sweep(lambda _, f: "60" if "-G" in f else "24")) == VERSIONS


def test_a_guess_at_the_right_output_is_declared_and_can_be_overruled():
    def behave(version, _):
        return "24" if version == "12.6.85" else "60"

    guessed = sweep(behave)
    assert failing(guessed) == ["12.6.85"]
    assert "--expect" in guessed.notes[0]
    assert len(failing(sweep(behave, right="24\n"))) == 4


def test_values_that_vary_hide_no_wrong_one_and_are_no_failure():
    ticks = itertools.count()

    def behave(version, flags):
        wrong = version == "12.9.86" and "-G" not in flags
        return f"seed {next(ticks)} sum {24 if wrong else 60}\ntook {len(flags)}.5 ms"

    assert failing(sweep(behave)) == ["12.9.86"]


def test_printing_the_toolkits_version_is_no_failure():
    text = "int main() { return CUDART_VERSION; }"
    assert failing(sweep(lambda version, _: f"built by {version}", text=text)) == []


@pytest.mark.parametrize(("unfused", "fails"), [("1.000001", []), ("1.000002", VERSIONS)])
def test_last_digits_may_differ_only_through_contraction(unfused, fails):
    def behave(_, flags):
        return "1.000001" if "-G" in flags else unfused if "-fmad" in flags else "1.000002"

    assert failing(sweep(behave)) == fails


@pytest.mark.parametrize("status", [0, 1])
def test_a_run_that_lacked_a_working_gpu_counts_for_nothing(status):
    assert judge_execution(Execution(status, "", "", "missing")).status == "skipped"
    canary = judge_execution(Execution(1, "no device\n", "", "loaded"))
    run = judge_execution(Execution(status, "", "", "loaded"), canary)
    assert run.status == "skipped"
    assert run.reason == "built, not run: a trivial kernel fails too (no device)"
    assert judge_execution(Execution(status, "", "", "unused"), canary).status != "skipped"


def test_a_machine_that_cannot_start_a_trivial_program_fails_no_other():
    too_new = Execution(1, "", "version `GLIBC_2.34' not found\n", "unused")
    assert "GLIBC_2.34" in judge_execution(too_new, judge_execution(too_new)).reason


@pytest.mark.parametrize(
    ("said", "finding"),
    [
        ("========= ERROR SUMMARY: 0 errors", ""),
        (
            "========= Invalid read\n========= ERROR SUMMARY: 1 error",
            "compute-sanitizer: Invalid read",
        ),
        ("========= Error: Device not supported", None),
    ],
)
def test_the_sanitizer_is_believed_only_with_a_summary(said, finding):
    cleared = "Variable environment CUDA_DEVICE_WAITS_ON_EXCEPTION is not supported"
    output = f"========= COMPUTE-SANITIZER\n========= {cleared}\n{said}\n"
    assert read_finding(Execution(0, output, "", "loaded")) == finding


def test_output_that_every_optimised_build_loses_is_found():
    assert failing(sweep(lambda _, f: "sum 60" if "-G" in f else "")) == VERSIONS


def test_given_output_need_not_be_utf_8(tmp_path):
    (tmp_path / "want").write_bytes(b"53 \xb0C\r\n")
    printed = b"53 \xb0C\n".decode(errors="replace")
    assert failing(sweep(lambda *_: printed, right=read_source(tmp_path / "want"))) == []


def test_given_output_that_no_run_could_match_is_refused_at_once():
    with pytest.raises(UserError, match="1 MiB"):
        sweep(None, right="sum 60\n" * 200_000)


@pytest.mark.parametrize(
    ("summary", "only_warns"),
    [
        ("2 hazards displayed (0 errors, 2 warnings)", True),
        ("2 hazards displayed (1 error, 1 warning)", False),
        ("0 hazards displayed (0 errors, 0 warnings)", False),
    ],
)
def test_a_race_within_a_warp_is_told_from_one_between_warps(summary, only_warns):
    run = Execution(0, f"========= RACECHECK SUMMARY: {summary}\n", "", "loaded")
    assert only_warns_of_races(run) == only_warns
