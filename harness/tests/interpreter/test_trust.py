"""The interpreter gives the GPU's answers, and trusts the forms that give them and no others."""

import pytest

from cuda_repros.toolchain.disassembly import INTERPRETED
from probes import answers, limits, planted, survey
from probes.builds import all_builds


def test_every_build_of_the_probes_gives_the_gpus_answers_by_the_trusted_forms(runner):
    builds = all_builds()
    assert {build.arch for build in builds} == set(INTERPRETED)
    probes = {probe for build in builds for launch in build.launches for probe in launch.answers}
    assert probes == answers.stored().keys()
    differences, forms = survey.survey(runner, builds)
    assert differences == []
    assert survey.trusted_forms() == sorted(forms)


def test_the_gpus_reciprocal_is_always_one_of_the_two_that_are_tried():
    assert f"{answers.UNFAITHFUL}: 0\n" in answers.FILE.read_text()


@pytest.mark.parametrize("case", limits.CASES, ids=lambda case: case["code"])
def test_it_refuses_what_it_cannot_know_and_no_more(case, runner, tmp_path):
    assert limits.reply_to(case, runner, tmp_path) == limits.wanted_reply(case)


def test_each_planted_error_still_applies():
    plants = planted.plants()
    assert len({plant.source() for plant in plants}) == len(plants) >= 60
