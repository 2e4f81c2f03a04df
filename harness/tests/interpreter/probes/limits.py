"""Runs the programs of limits.toml."""

import tomllib
from pathlib import Path

from probes.builds import Launch
from probes.runner import replies

CASES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["cases"]

_PROGRAM = """\
program 90
external vprintf 4096
kernel case 65536 1028
parameter 528 8
parameter 536 8
{head}
code 65536
LDC.64 R2, c[0x0][0x210]
{code}
STG.E [R2.64], R0
EXIT
"""


def wanted_reply(case):
    if "gives" in case:
        return case["gives"].to_bytes(8, "little")
    return f"error {case['error']}" if "error" in case else f"refused {case['refused']}"


def reply_to(case, runner, folder):
    lines = case["code"].split("; ")
    addresses = (hex(65536 + 16 * (1 + line)) for line in range(len(lines) + 1))
    code = "\n".join(lines).format(*addresses)
    (folder / "program").write_text(_PROGRAM.format(head=case.get("head", ""), code=code))
    grid, block = (case.get("blocks", 1), 1, 1), (case.get("threads", 1), 1, 1)
    launch = Launch("case", grid, block, "int int int", 8, {}, case.get("shared", 0))
    with replies(runner, folder / "program", [launch]) as given:
        return next(given)
