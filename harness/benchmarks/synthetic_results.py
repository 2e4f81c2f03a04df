"""Made-up catalogues and results in the shape of the nightly matrix, to time their readers."""

import random
from collections.abc import Iterator
from pathlib import Path

import msgspec

from cuda_repros.model.catalogue import About
from cuda_repros.model.matrix import load_matrix
from cuda_repros.model.results import CellResult, Driver, End, Failure, Gpu, Observation, Run

_TOOLKITS = load_matrix("nightly").toolkits
_SETTINGS = [
    (route, "sm_90", flags)
    for route in ("sass", "jit")
    for flags in ("control", "default", "O0", "O1", "O2", "debug", "fast-math")
] + [("jit", arch, flags) for arch in ("sm_75", "sm_80") for flags in ("control", "default")]
CELLS_PER_REPRO = len(_TOOLKITS) * len(_SETTINGS)
COMPONENT = "synthetic"

_ABOUT = {
    "title": "A made-up bug with a title of the usual length",
    "source": "found here",
    "stage": "ptxas",
    "effect": "wrong-answer",
    "mechanism": "Two instructions merge into one that cannot do the work of both. " * 2,
}


def write_catalogue(folder: Path, repros: int) -> None:
    for number in range(repros):
        repro = folder / "repros" / COMPONENT / f"bug-{number}"
        repro.mkdir(parents=True)
        settings = "".join(f'{key} = "{value}"\n' for key, value in _ABOUT.items())
        (repro / "repro.toml").write_text(settings + 'kind = "compile"\n')
        (repro / "repro.cu").write_text(f"__device__ int line_{number}(int x);\n" * 20)


def write_results(path: Path, repros: int, seed: int) -> None:
    """Each seed gives the bugs other version ranges."""
    names = [f"bug-{number}" for number in range(repros)]
    chance = random.Random(seed)
    run = Run(
        format=1,
        started="2027-01-01T00:00:00Z",
        node="synthetic",
        planned=repros * CELLS_PER_REPRO,
        driver=Driver("13.0", "580.0"),
        gpus=[Gpu(0, "Made-up GPU", "sm_90")],
        repros=dict.fromkeys(names, msgspec.convert(_ABOUT | {"component": COMPONENT}, About)),
    )
    cells = [cell for name in names for cell in _cells(name, chance)]
    path.write_bytes(msgspec.json.Encoder().encode_lines([run, *cells, End(0, 1.0)]))


def _cells(name: str, chance: random.Random) -> Iterator[CellResult]:
    first, last = sorted(chance.sample(range(len(_TOOLKITS)), 2))
    in_driver = chance.random() < 0.5
    for at, toolkit in enumerate(_TOOLKITS):
        for route, arch, flags in _SETTINGS:
            affected = in_driver if route == "jit" else first <= at <= last
            fails = affected and flags not in ("control", "O0", "debug")
            detail = f"{name} with {toolkit}: element 0 of out differs\n" * 5
            failures = (Failure("out", "{-60, 70}", "{60, 70}", detail),) if fails else ()
            cell_id = f"{name}/{toolkit}/gcc-12/{arch}/{{}}/{route}"
            yield CellResult(
                id=cell_id.format(flags),
                repro=name,
                toolkit=toolkit,
                host="gcc-12",
                arch=arch,
                flags=flags,
                route=route,
                target="sm_90",
                driver="13.0",
                gpu=0,
                is_control=flags == "control",
                control="" if flags == "control" else cell_id.format("control"),
                command=f"nvcc -arch={arch} -DFLAGS={flags} -D{name} -ptx repro.cu",
                observation=Observation("fail" if fails else "pass", "", 1, failures),
                verdict="known" if fails else "pass",
            )
