"""Makes PTX of operations.toml: a kernel for each line, which answers all its alternatives."""

import functools
import itertools
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from probes.values import CASES

THREADS = 128
_CHOICE = re.compile(r"<(?:(\d):)?([^<>]*)>")
_FIXED_DATA = ", ".join(str((index * 157 + 131) % 256) for index in range(64))

_MODULE = f"""\
.version {{version}}
.target sm_{{capability}}
.address_size 64
.visible .const .align 8 .b8 cases[{24 * CASES}];
.const .align 16 .b8 constant_data[64] = {{{{{_FIXED_DATA}}}}};
.global .align 16 .b8 global_data[64] = {{{{{_FIXED_DATA}}}}};
"""
_DECLARATIONS = """\
(.param .u64 output, .param .u64 extra) {
.reg .b64 A, B, C, R, S, T, base, out, at; .reg .b32 a, b, c, r, s, u, v, case;
.reg .b16 ha, hb, hc, h, g, hb2, hc2; .reg .pred p, q, t, w;
ld.param.u64 base, [output]; cvta.to.global.u64 base, base;
"""
_A_THREAD_A_CASE = f"mov.u32 s, %ctaid.x; mov.u32 u, %tid.x; mad.lo.u32 case, s, {THREADS}, u;\n"
_A_BLOCK_A_CASE = "mov.u32 case, %ctaid.x;\n"
_INPUTS = """\
mov.u64 at, cases; mad.wide.u32 at, case, 24, at; mad.wide.u32 out, case, 8, base;
ld.const.u64 A, [at]; ld.const.u64 B, [at+8]; ld.const.u64 C, [at+16];
cvt.u32.u64 a, A; cvt.u32.u64 b, B; cvt.u32.u64 c, C;
cvt.u16.u32 ha, a; cvt.u16.u32 hb, b; cvt.u16.u32 hc, c;
mul.lo.u32 s, case, 0x9e3779b9; setp.lt.s32 p, s, 0; shl.b32 s, s, 3; setp.lt.s32 q, s, 0;
"""
# The top bit of `extra` is set, which makes a zero that the compiler cannot see.
_ADDRESSES = f"""\
.shared .align 16 .b8 shared_data[{16 * CASES}]; .local .align 16 .b8 local_data[32];
.reg .b64 zero, table, constants, generic, global, shared, local, any, either;
.reg .b64 global2, shared2, local2, any2, either2;
ld.param.u64 zero, [extra]; not.b64 zero, zero; shr.u64 zero, zero, 63;
and.b32 s, case, 3; mov.u64 S, global_data; mad.wide.u32 table, s, 16, S;
mov.u64 S, constant_data; mad.wide.u32 constants, s, 16, S;
mad.wide.u32 global, case, 16, base; mov.u64 S, shared_data; mad.wide.u32 shared, case, 16, S;
and.b32 s, case, 1; mov.u64 S, local_data; mad.wide.u32 local, s, 16, S;
cvta.global.u64 generic, global; add.u64 generic, generic, zero;
cvta.shared.u64 S, shared; selp.b64 either, generic, S, p;
cvta.local.u64 S, local; selp.b64 any, either, S, q;
add.u64 global2, global, zero; add.u64 shared2, shared, zero; add.u64 local2, local, zero;
add.u64 any2, any, zero; add.u64 either2, either, zero;
"""
_WIDEN = {
    "R": "",
    "r": "cvt.u64.u32 R, r;",
    "h": "cvt.u64.u16 R, h;",
    "t": "selp.b32 r, 1, 0, t; cvt.u64.u32 R, r;",
}
SCRATCH_BYTES = 16 * CASES  # At the start of the output.
ANSWER_BYTES = 8 * CASES


@dataclass(frozen=True)
class Line:
    kernel: str
    probes: tuple[str, ...]
    values: str
    since: int = 75
    toolkit: str = "12.0"
    uniform: bool = True
    memory: bool = False


def _alternatives(line):
    choices = [match[2].split("|") for match in _CHOICE.finditer(line) if not match[1]]
    for picks in itertools.product(*(range(len(choice)) for choice in choices)):
        free = iter(picks)

        def choose(match, picks=picks, free=free):
            return match[2].split("|")[picks[int(match[1]) - 1] if match[1] else next(free)]

        yield _CHOICE.sub(choose, line)


@functools.cache
def lines():
    found = []
    for group in tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["group"]:
        for line in group.pop("probes").splitlines():
            found.append(Line(f"line{len(found)}", tuple(_alternatives(line)), **group))
    return found


def _statements(probe):
    # A store or an atomic at @ goes to the address that the probe then reads.
    if read := re.search(r"\[(\w+)2\]", probe):
        probe = probe.replace("[@", f"[{read[1]}")
    spaces = [s for s in ("global", "shared", "local") if re.search(f"{s}|any|either", probe)]
    fill = "; ".join(f"st.{space}.v2.u64 [{space}], {{A, B}}" for space in spaces)
    last = re.sub(r"@\w+ ", "", probe).rpartition(";")[2]
    result = last.split()[1][0]
    return f"{probe.replace('FILL', fill)}; {_WIDEN[result]}"


def _kernel(line, *, uniform):
    text = f".visible .entry {line.kernel}{_DECLARATIONS}"
    text += _A_BLOCK_A_CASE if uniform else _A_THREAD_A_CASE
    text += _INPUTS + (_ADDRESSES if line.memory else "")
    for index, probe in enumerate(line.probes):
        place = SCRATCH_BYTES + index * ANSWER_BYTES
        text += f"{{ {_statements(probe)} st.global.u64 [out+{place}], R; }}\n"
    return text + "}\n"


def module(chosen, version, capability, *, uniform):
    kernels = (_kernel(line, uniform=uniform) for line in chosen)
    return _MODULE.format(version=version, capability=capability) + "".join(kernels)
