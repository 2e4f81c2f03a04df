"""What the GPU answered: answers.txt has a digest of each probe's cases, or its error."""

import hashlib

from probes.builds import FOLDER
from probes.operations import ANSWER_BYTES

FILE = FOLDER / "answers.txt"
UNFAITHFUL = "Floats for which MUFU.RCP is no neighbour of the true reciprocal"


def values_in(launch, reply):
    """For each probe of the launch, its part of the output, or why there is none."""
    return {
        probe: reply if isinstance(reply, str) else reply[start : start + ANSWER_BYTES]
        for probe, start in launch.answers.items()
    }


def answers_in(launch, reply):
    return {
        probe: values if isinstance(values, str) else hashlib.sha256(values).hexdigest()[:12]
        for probe, values in values_in(launch, reply).items()
    }


def stored():
    lines = (line for line in FILE.read_text().splitlines() if not line.startswith("#"))
    return {probe: answer for answer, probe in (line.split("  ", 1) for line in lines)}


def store(answers, gpu, unfaithful):
    head = [
        "# Written by `python -m probes store`: see docs/interpreter.md.",
        f"# GPU and driver: {gpu}",
        f"# {UNFAITHFUL}: {unfaithful}",
    ]
    lines = (f"{answer}  {probe}" for probe, answer in answers.items())
    FILE.write_text("\n".join([*head, *lines, ""]))
