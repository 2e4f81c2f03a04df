"""What `diff` prints."""

from collections import defaultdict

from cuda_repros.model.results import Results
from cuda_repros.report.diff import Change, Difference
from cuda_repros.system.words import columns, counted, one_line

_CELLS_SHOWN = 3  # For each repro and GPU.
_REPROS_SHOWN = 40  # For each kind of change and GPU.
_STATUSES = ("OK", "CHANGED", "ERROR")


def difference_text(
    difference: Difference, old: Results, new: Results, status: int, *, every: bool
) -> str:
    lines = [
        one_line(f"{side}: {results.path}, from {results.run.node} at {results.run.started}")
        for side, results in (("Old", old), ("New", new))
    ]
    machine = [
        [name, one_line(f"{before or 'none'} -> {after or 'none'}")]
        for name, (before, after) in difference.machine.items()
    ]
    lines += ["", "The machines differ:" if machine else "The machines are alike."]
    lines += [*columns(machine, "  "), ""]
    titles = {name: about.title for name, about in (old.run.repros | new.run.repros).items()}
    kinds = {
        "newly failing": difference.newly_failing,
        "changed": difference.changed,
        "newly in error": difference.new_errors,
        "vanished": difference.vanished,
        "newly fixed": difference.newly_fixed,
    }
    for kind, changes in kinds.items():
        by_gpu: dict[str, dict[str, list[Change]]] = defaultdict(lambda: defaultdict(list))
        for change in changes:
            by_gpu[change.gpu][change.repro].append(change)
        for gpu, by_repro in by_gpu.items():
            cells = counted(sum(map(len, by_repro.values())), "cell")
            where = f" on {gpu}" if gpu else ", with no GPU involved"
            lines.append(
                f"{kind.capitalize()}{where}: {cells} of {counted(len(by_repro), 'repro')}"
            )
            lines += [*_repro_lines(by_repro, titles, every), ""]
    counts = [f"{len(changes):,} {kind}" for kind, changes in kinds.items() if changes]
    if difference.newly_tested:
        counts.append(f"{difference.newly_tested:,} newly tested")
    lines += map(one_line, (*difference.warnings, *difference.problems))
    compared = counted(difference.compared, "cell")
    lines.append(f"{_STATUSES[status]}: {compared} compared; {', '.join(counts) or 'no change'}.")
    return "\n".join(lines)


def _repro_lines(
    by_repro: dict[str, list[Change]], titles: dict[str, str], every: bool
) -> list[str]:
    lines = []
    listed = sorted(by_repro.items())[: None if every else _REPROS_SHOWN]
    for repro, changes in listed:
        lines.append("  " + one_line(f"{repro}: {titles.get(repro, '')}"))
        shown, said = changes[: None if every else _CELLS_SHOWN], ""
        for change in shown:
            lines.append(f"    {one_line(change.id)}: {change.old} -> {change.new}")
            if change.detail not in ("", said):
                lines.append(f"      {one_line(said := change.detail)}")
        if hidden := len(changes) - len(shown):
            lines.append(f"    and {counted(hidden, 'more cell')} (see --all)")
    if hidden := len(by_repro) - len(listed):
        lines.append(f"  and {counted(hidden, 'more repro')} (see --all)")
    return lines
