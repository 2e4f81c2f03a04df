"""Plants each error of planted.toml in a copy of one source, and sees whether the tests notice."""

import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

from cuda_repros.system.processes import in_parallel
from probes import answers, limits, survey
from probes.builds import all_builds
from probes.runner import INTERPRETER, link, object_of, objects


@dataclass(frozen=True)
class Plant:
    file: str
    right: str
    wrong: str

    def source(self):
        text = (INTERPRETER / self.file).read_text()
        assert text.count(self.right) == 1, f"{self} applies {text.count(self.right)} times"
        return text.replace(self.right, self.wrong)


def plants():
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    return [Plant(f"{name}.cpp", *pair) for name, pairs in table.items() for pair in pairs]


def _catcher(file, source, builds, programs):
    """The first test that fails with this source in place of the file's."""
    with tempfile.TemporaryDirectory() as scratch:
        parts = objects() | {file: object_of(source, "-O0")}
        runner = link(parts.values(), Path(scratch, "runner"))
        for case in limits.CASES:
            if limits.reply_to(case, runner, Path(scratch)) != limits.wanted_reply(case):
                return case["code"]
        wanted = answers.stored()
        for build in builds:
            for line in survey.differences(runner, build, programs[str(build)], wanted, set()):
                return line
    return None


def survivors(words=()):
    # One build of each generation: the likeliest to notice come first, and the slowest last.
    builds = all_builds(["sm_90", "sm_120", "sm_75", "sm_100", "sm_86"])
    builds = sorted(
        (b for b in builds if b.toolkit == builds[-1].toolkit), key=lambda b: b.style == "O0"
    )
    programs = survey.programs_of(builds)
    chosen = [plant for plant in plants() if not words or any(word in str(plant) for word in words)]
    unchanged = (INTERPRETER / chosen[0].file).read_text()
    assert not _catcher(chosen[0].file, unchanged, builds, programs), (
        "it fails with no error planted"
    )
    found = []
    for plant, test in in_parallel(
        lambda p: _catcher(p.file, p.source(), builds, programs), chosen
    ):
        print(f"{plant.file}: {plant.right} -> {plant.wrong}\n    {test or 'SURVIVED'}", flush=True)
        if not test:
            found.append(plant)
    print(f"{len(chosen) - len(found)} of {len(chosen)} caught")
    return found
