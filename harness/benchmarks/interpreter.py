"""Interprets the nightly matrix, and compares its sm_90 cells with what a GPU did with them.

Run: python harness/benchmarks/interpreter.py GPU_RESULTS [TOOLKIT...]
GPU_RESULTS is from a run of the nightly pack on an sm_90 GPU. The exit status is 1 if a cell
disagrees, a control fails, or an architecture has less than 90% of its repros accepted.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from unittest import mock

from cuda_repros.engine.pipeline import BuildRequest, build_pack
from cuda_repros.model.kinds import INTERPRETED
from cuda_repros.model.matrix import load_matrix
from cuda_repros.model.pack import PROGRAM, read_manifest
from cuda_repros.model.results import CellResult, read_results
from cuda_repros.system.files import cache_folder
from cuda_repros.toolchain import disassembly
from cuda_repros.toolchain.cache import Cache

ROUNDS = 3


def cpu_seconds() -> float:
    """Of this process and its children."""
    return sum(os.times()[:4])


def build(folder: Path, toolkits: list[str]) -> Path:
    nightly = load_matrix("nightly")
    lists = {
        "toolkits": toolkits or nightly.toolkits,
        "targets": nightly.targets,
        "interpreted": nightly.interpreted,
        "flags": nightly.flags,
        "kinds": ["kernel"],
        "routes": [INTERPRETED],
    }
    matrix = folder / "kernels.toml"
    matrix.write_text("".join(f"{name} = {json.dumps(items)}\n" for name, items in lists.items()))
    build_pack(BuildRequest(matrix=str(matrix)), folder / "pack")
    return folder / "pack"


def run(pack: Path, *arguments: str) -> tuple[list[CellResult], float]:
    results = pack.with_name("results.jsonl")
    command = [str(pack / PROGRAM), "run", "--interpret", f"--results={results}", *arguments]
    start = cpu_seconds()
    forgetful = os.environ | {"XDG_STATE_HOME": tempfile.mkdtemp(dir=pack.parent)}
    subprocess.run(command, stdout=subprocess.DEVNULL, env=forgetful, check=False)
    seconds = cpu_seconds() - start
    return [cell for cell in read_results(results).cells if cell.interpreted], seconds


def was_judged(cell: CellResult) -> bool:
    return cell.observation.status in ("pass", "fail")


def outcome(cell: CellResult) -> object:
    seen = cell.observation
    return seen.status, [(failure.check, failure.got, failure.want) for failure in seen.failures]


def agrees_with_gpu(cells: list[CellResult], gpu_results: Path) -> bool:
    on_gpu = {
        cell.id.replace("/sass", f"/{INTERPRETED}"): cell
        for cell in read_results(gpu_results).cells
        if cell.route == "sass" and was_judged(cell)
    }
    ours = [cell for cell in cells if cell.arch == "sm_90" and was_judged(cell)]
    pairs = [(cell, on_gpu[cell.id]) for cell in ours if cell.id in on_gpu]
    pairs = [(cell, real) for cell, real in pairs if cell.revision == real.revision]
    differing = [(cell, real) for cell, real in pairs if outcome(cell) != outcome(real)]
    for cell, real in differing:
        print(f"{cell.id}: {outcome(cell)}, and on the GPU {outcome(real)}")
    wrong = sum(cell.observation.status == "fail" for cell, _ in pairs)
    print(f"sm_90: {len(pairs) - len(differing)} of {len(pairs)} cells agree, {wrong} of them fail")
    print(f"       {len(ours) - len(pairs)} more are not in the GPU's results, at this revision")
    return bool(pairs) and not differing


def controls_pass(cells: list[CellResult]) -> bool:
    controls = [cell for cell in cells if cell.is_control and was_judged(cell)]
    failed = [cell.id for cell in controls if cell.observation.status != "pass"]
    print(*failed, f"Controls: {len(controls) - len(failed)} of {len(controls)} pass", sep="\n")
    return not failed


def accepts_enough(cells: list[CellResult]) -> bool:
    """A repro is accepted if a cell of it that is no control was judged."""
    shares = []
    for arch in load_matrix("nightly").interpreted:
        own = [cell for cell in cells if cell.arch == arch]
        built = {cell.repro for cell in own}
        accepted = {cell.repro for cell in own if was_judged(cell) and not cell.is_control}
        whole = built - {cell.repro for cell in own if not was_judged(cell)}
        if built:
            shares.append(len(accepted) / len(built))
            print(
                f"{arch}: {len(accepted)} of {len(built)} repros ({shares[-1]:.1%}), {len(whole)} "
                f"in every cell; {sum(map(was_judged, own))} of {len(own)} cells"
            )
    return min(shares) >= 0.9


def print_refusals(cells: list[CellResult]) -> None:
    refused: dict[str, Counter[str]] = defaultdict(Counter)
    for cell in cells:
        if not was_judged(cell):
            refused[cell.observation.reason][cell.repro] += 1
    for reason, repros in sorted(refused.items()):
        print(f"{repros.total():5} {reason}: {', '.join(repros)}")


def print_speed(pack: Path, cells: list[CellResult]) -> None:
    """Of the repros that are never refused, less the cost of opening the pack for one cell."""
    refused = {cell.repro for cell in cells if not was_judged(cell)}
    kept = [cell for cell in read_manifest(pack).cells if cell.repro not in refused]
    only = [f"--only={repro}" for repro in {cell.repro for cell in kept}]
    whole = min(run(pack, *only)[1] for _ in range(ROUNDS))
    opening = min(run(pack, f"--cell={kept[0].id}")[1] for _ in range(ROUNDS))
    distinct = len({(cell.test, cell.shape, cell.image) for cell in kept})
    print(f"A cell: {(whole - opening) / distinct * 1000:.2f} ms CPU, the mean of {distinct}")


def print_cost_of_disassembly(cubins: set[str], folder: Path) -> None:
    contents = [Cache().path(cubin).read_bytes() for cubin in cubins]
    folder.mkdir()
    (folder / "environments").symlink_to(cache_folder("environments"))
    with mock.patch.dict(os.environ, CUDA_REPROS_CACHE=str(folder)):
        empty = Cache()
        blobs = [empty.store(content) for content in contents]
        start = cpu_seconds()
        disassembly.disassemble(blobs, empty)
    print(f"Disassembly: {cpu_seconds() - start:.0f} s CPU for {len(blobs)} cubins")


def main(gpu_results: str, *toolkits: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        with mock.patch.object(disassembly, "disassemble", wraps=disassembly.disassemble) as spy:
            pack = build(Path(scratch), list(toolkits))
        cells, seconds = run(pack)
        print(f"{len(cells)} cells in {seconds:.1f} s CPU")
        print_refusals(cells)
        held = [
            agrees_with_gpu(cells, Path(gpu_results)),
            controls_pass(cells),
            accepts_enough(cells),
        ]
        print_speed(pack, cells)
        print_cost_of_disassembly(spy.call_args.args[0], Path(scratch, "cache"))
    return all(held)


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
