"""python -m probes prepare FOLDER | store FOLDER | explain FOLDER | trust | plant [WORD...]

prepare  writes the sm_90 builds and on_gpu.py to FOLDER, for a machine with such a GPU
store    writes answers.txt from the replies that on_gpu.py left in FOLDER
explain  prints the first case of each probe that the interpreter answers otherwise than those
trust    writes trusted_forms.hpp, if the interpreter gives every stored answer
plant    tries the errors of planted.toml, or those with such a word, and fails if one survives
"""

import io
import lzma
import shutil
import struct
import sys
import tempfile
from pathlib import Path

from cuda_repros.toolchain.cache import Cache
from probes import answers, planted, survey
from probes.builds import FOLDER, all_builds, reciprocal_build
from probes.on_gpu import read_reply
from probes.runner import link, objects, replies
from probes.values import cases


def _replies_in(folder, build):
    stream = io.BytesIO(lzma.decompress((folder / f"{build}.replies").read_bytes()))
    return [(launch, read_reply(stream, launch.size)) for launch in build.launches]


def prepare(folder):
    folder.mkdir(parents=True)
    shutil.copy(FOLDER / "on_gpu.py", folder)
    for build in (*all_builds(["sm_90"]), reciprocal_build()):
        shutil.copy(Cache().path(build.cubin), folder / f"{build}.cubin")
        lines = "".join(launch.as_line() for launch in build.launches)
        (folder / f"{build}.launches").write_bytes(lzma.compress(lines.encode(), preset=1))


def store(folder):
    seen = {}
    for build in all_builds(["sm_90"]):
        for launch, reply in _replies_in(folder, build):
            for probe, answer in answers.answers_in(launch, reply).items():
                seen.setdefault(probe, {}).setdefault(answer, []).append(str(build))
    if split := [f"{probe}: {given}" for probe, given in seen.items() if len(given) > 1]:
        sys.exit("\n".join(["The GPU's answer depends on the build:", *split]))
    [(_, count)] = _replies_in(folder, reciprocal_build())
    gpu = (folder / "gpu").read_text().strip()
    agreed = {probe: answer for probe, [answer] in seen.items()}
    answers.store(agreed, gpu, int.from_bytes(count, "little"))


def _first_difference(launch, got, want):
    if isinstance(got, str) or isinstance(want, str):
        return " and on the GPU ".join(x if isinstance(x, str) else "values" for x in (got, want))
    columns = (
        struct.iter_unpack("<3Q", cases(launch.values)),
        *(struct.iter_unpack("<Q", values) for values in (got, want)),
    )
    (a, b, c), (ours,), (theirs,) = next(
        row for row in zip(*columns, strict=True) if row[1] != row[2]
    )
    return f"{a:#x}, {b:#x}, {c:#x} give {ours:#x}, and on the GPU {theirs:#x}"


def explain(folder, runner):
    wanted = {}
    for build in all_builds(["sm_90"]):
        for launch, reply in _replies_in(folder, build):
            wanted |= answers.values_in(launch, reply)
    builds = all_builds()
    for build, program in zip(builds, survey.programs_of(builds).values(), strict=True):
        with replies(runner, program, build.launches, forms=set()) as given:
            for launch, reply in zip(build.launches, given, strict=True):
                for probe, got in answers.values_in(launch, reply).items():
                    if got != wanted[probe]:
                        print(f"{build}: {probe}: {_first_difference(launch, got, wanted[probe])}")


def trust(runner):
    wrong, forms = survey.survey(runner, all_builds())
    if wrong:
        sys.exit("\n".join(wrong))
    survey.trust(forms)


with tempfile.TemporaryDirectory() as scratch:
    match sys.argv[1:]:
        case ["prepare", given]:
            prepare(Path(given))
        case ["store", given]:
            store(Path(given))
        case ["explain", given]:
            explain(Path(given), link(objects().values(), Path(scratch, "runner")))
        case ["trust"]:
            trust(link(objects().values(), Path(scratch, "runner")))
        case ["plant", *words]:
            sys.exit(1 if planted.survivors(words) else 0)
        case _:
            sys.exit(__doc__)
