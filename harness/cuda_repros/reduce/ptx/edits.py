"""The edits that are proposed for PTX. Each list has the end of the file first."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from cuda_repros.reduce.draft import Edit, deletion
from cuda_repros.reduce.ptx.cutting import Mended, Sliced, bits_of
from cuda_repros.reduce.ptx.module import Header, Module, Register
from cuda_repros.reduce.ptx.statements import NAME, Instruction, instruction_of, split_list

_ONE = {"f32": "0f3F800000", "f64": "0d3FF0000000000000"}
_OPTIONAL = re.compile(r"\.(ftz|sat|volatile|nc|uni|c[agsv]|L[12]::\w+)\b")
_POINTER = re.compile(r"\s*\.ptr\b(\s*\.(global|shared|const|local))?(\s*\.align\s+\d+)?")


def _each(places: Iterable[int]) -> Iterator[Edit]:
    return ({at: ""} for at in sorted(places, reverse=True))


def debug_information(module: Module) -> Iterator[Edit]:
    """Sections come before the `.file` and `.loc` that they describe."""
    debug = module.of_kind("debug")
    files = [at for at in debug if module.words[at].startswith(".file")]
    for at in module.of_kind("directive"):
        if (plain := re.sub(r"\s*,\s*debug\b", "", module.words[at])) != module.words[at]:
            yield {at: plain}
    yield from _each(set(debug) - set(files))
    yield from _each(files)


class Linked(Module):
    """A deleted function or variable stays if what is left names it."""

    def definitions(self) -> list[range]:
        variables = (at for at in self.of_kind("declaration") if not self.statements[at].scope)
        spans = [*(one.span for one in self.functions), *(range(at, at + 1) for at in variables)]
        return sorted(spans, key=lambda span: span.start, reverse=True)

    def edited(self, edit: Edit) -> str:
        gone: dict[str, list[range]] = {}
        for span in self.definitions():
            if span.start in edit:
                gone.setdefault(_declared_at(self, span.start), []).append(span)
        kept = [at for at in range(len(self.words)) if at not in edit]
        for at in kept:
            for name in NAME.findall(self.words[at]) if gone else ():
                kept += itertools.chain(*gone.pop(name, ()))
        return super().edited(deletion(*itertools.chain(*gone.values())))


def definitions(module: Linked) -> Iterator[Edit]:
    return (deletion(span) for span in module.definitions())


def _declared_at(module: Module, at: int) -> str:
    kind, words, _ = module.statements[at]
    return Header.of(words).name if kind == "header" else next(iter(NAME.findall(words)), "")


def _code(module: Mended) -> set[int]:
    """But for each function's last `ret`, and for what stands in for deleted code."""
    ends = {at for one in module.functions for at in one.body[-1:] if module.words[at] == "ret;"}
    makes_flag = {
        at for at in module.reads if module.words[at - 1].startswith("ld.global.b32 %word")
    }
    return set(module.reads) - module.loads - module.stores - makes_flag - ends


def effects(module: Sliced) -> Iterator[Edit]:
    return _each(_code(module) & module.ends)


def blocks(module: Mended) -> Iterator[Edit]:
    code = _code(module)
    starts = {*module.of_kind("label", "header"), *(at + 1 for at in code if module.targets(at))}
    for start, stop in reversed(list(itertools.pairwise([*sorted(starts), len(module.words)]))):
        if edit := deletion(code.intersection(range(start, stop))):
            yield edit


def instructions(module: Mended) -> Iterator[Edit]:
    return _each(_code(module))


def instructions_and_stores(module: Mended) -> Iterator[Edit]:
    return _each(_code(module) | module.stores)


def unused(module: Module) -> Iterator[Edit]:
    """Labels, declarations and pragmas that nothing names, and blocks that hold nothing else."""
    counts = Counter(NAME.findall("\n".join(module.words)))
    needed = {
        one.declaration for at in module.reads for one in module.reads[at] | module.writes[at]
    }
    for at in reversed(module.of_kind("label", "declaration")):
        if module.words[at].startswith(".reg"):
            is_used = at in needed
        else:
            is_used = counts[_declared_at(module, at)] > 1 and ".pragma" not in module.words[at]
        if not is_used:
            yield {at: ""}
    for at in module.of_kind("open"):
        if module.statements[at].scope and module.words[at + 1 : at + 2] == ["}"]:
            yield deletion((at, at + 1))


def headers(module: Module) -> Iterator[Edit]:
    """Drops the parameters that are not used, and what only tunes a kernel."""
    for function in module.functions:
        header, at = function.header, function.span.start
        names = set(NAME.findall(module.text(function.body)))
        if not function.body:
            continue
        parameters = list(split_list(header.parameters.strip()))
        used = [one for one in parameters if not names.isdisjoint(NAME.findall(one))]
        yield {at: str(header._replace(parameters=", ".join(used)))}
        yield {at: str(header._replace(parameters=_POINTER.sub("", header.parameters)))}
        for directive in re.findall(r"\.\w+[^.]*", header.after):
            yield {at: str(header._replace(after=header.after.replace(directive, "")))}


def kernels_of_functions(module: Module) -> Iterator[Edit]:
    """Makes a called function the only kernel, and keeps what it returns in a variable."""
    for function in module.functions:
        header, at = function.header, function.span.start
        if ".func" not in header.before or not function.body:
            continue
        others = (
            one.span
            for one in module.functions
            if one != function and (".entry" in one.header.before or one.header.name == header.name)
        )
        edit = deletion(*others)
        results = re.findall(r"\(\s*\.param([^()]*)\)", header.before)
        variables = "".join(f".global{result};\n" for result in results)
        edit[at] = variables + str(header._replace(before=".visible .entry "))
        returned = set(NAME.findall(" ".join(results)))
        for place in module.of_kind("instruction", span=function.body):
            if not returned.isdisjoint(NAME.findall(module.words[place])):
                edit[place] = module.words[place].replace(".param", ".global")
        yield edit


def _instructions(module: Module) -> Iterator[tuple[int, Instruction]]:
    return ((at, instruction_of(module.words[at])) for at in module.of_kind("instruction")[::-1])


def predicates(module: Module) -> Iterator[Edit]:
    """But for a branch back, which would then loop for ever."""
    for at, instruction in _instructions(module):
        if instruction.guard and all(target > at for target in module.targets(at)):
            yield {at: str(instruction._replace(guard=""))}


def bypasses(module: Module) -> Iterator[Edit]:
    """Deletes an instruction, whose readers take one of its operands or an earlier value."""
    for at, instruction in _instructions(module):
        written = [one for one in module.writes[at] if instruction.operands[:1] == (one.name,)]
        if not written:
            continue
        kind, scope = bits_of(module.type_of(written[0])), module.statements[at].scope
        earlier = (
            one
            for place in range(at - 1, scope[0] if scope else at, -1)
            for one in module.writes.get(place, ())
        )
        alike = (
            one.name
            for one in itertools.chain(sorted(module.reads[at]), earlier)
            if one != written[0] and bits_of(module.type_of(one)) == kind
        )
        copied = instruction.operands[1:] if instruction.operation == "mov" else ()
        for value in dict.fromkeys([*copied, *itertools.islice(alike, 3)]):
            yield _reading(module, written[0], value) | {at: ""}


def _reading(module: Module, register: Register, value: str) -> dict[int, str]:
    edit = {}
    for at in module.readers[register].intersection(module.of_kind("instruction")):
        old = instruction_of(module.words[at])
        new = old.renamed(lambda name: value if name == register.name else name)
        operands = (*old.operands[: old.results], *new.operands[old.results :])
        edit[at] = str(new._replace(operands=operands))
    return edit


def operands(module: Module) -> Iterator[Edit]:
    """Puts a constant for a register, and drops an address's offset and an opcode's hints."""
    for at, instruction in _instructions(module):
        registers = {one.name for one in module.reads[at]}
        one = _ONE.get(instruction.opcode.rpartition(".")[2], "1")
        for number, operand in list(enumerate(instruction.operands))[instruction.results :]:
            if operand.startswith("[") and registers.intersection(NAME.findall(operand)):
                simpler = re.sub(r"\s*\+\s*-?\w+\s*\]", "]", operand)
            else:
                simpler = NAME.sub(lambda m: one if m[0] in registers else m[0], operand)  # noqa: B023
            changed = (*instruction.operands[:number], simpler, *instruction.operands[number + 1 :])
            yield {at: str(instruction._replace(operands=changed))}
        yield {at: str(instruction._replace(opcode=_OPTIONAL.sub("", instruction.opcode)))}
