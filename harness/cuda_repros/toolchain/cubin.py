"""Loads a cubin as the driver would: gives its code and data addresses, and links them."""

import io
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import Section, Symbol, SymbolTableSection

CODE_ADDRESS = 0x10000
_FIRST_EXTERNAL = 0x1000
_GLOBALS_ADDRESS = 0x7E00_0000_0000
_LARGEST_GLOBALS = 16 << 20

# For each type of relocation: the address's first bit, how many bits, and where they go.
_RELOCATIONS = {
    0x02: [(0, 64, 0)],
    0x04: [(0, 64, 0)],
    0x38: [(0, 32, 32)],
    0x39: [(32, 32, 32)],
    0x3A: [(2, 47, 34)],
    0x4B: [(2, 8, 16), (10, 47, 34)],
}

# Attributes in .nv.info.
_PARAMETER_BANK, _PARAMETER, _MOST_THREADS = 0x0A, 0x17, 0x05
_AMOUNTS = {0x2F: "registers", 0x11: "stack", 0x12: "stack"}  # Its own frame; with its callees'.
_UNBOUNDED = 0xFFFFFFFF
_LAUNCH_RULES = {0x10: "a required block size", 0x3D: "clusters", 0x3E: "clusters"}


class UnloadableError(Exception):
    pass


@dataclass
class Module:
    capability: int
    code: bytes = b""  # At CODE_ADDRESS.
    declarations: list[str] = field(default_factory=list)  # See interpreter/program.hpp.


def load_cubin(content: bytes) -> Module:
    try:
        return _Loader(ELFFile(io.BytesIO(content))).module()
    except (ELFError, struct.error, LookupError, ValueError, OverflowError) as error:
        raise UnloadableError(f"it is no well-formed cubin ({error})") from error


def _attributes(section: Section) -> Iterator[tuple[int, bytes]]:
    data, start = section.data(), 0
    while start < len(data):
        layout, name, size = struct.unpack_from("<BBH", data, start)
        end = start + 4 + (size if layout == 4 else 0)
        yield name, data[start + 4 : end]
        start = end


class _Loader:
    def __init__(self, elf: ELFFile) -> None:
        if elf["e_machine"] != "EM_CUDA":
            raise UnloadableError("it is no cubin")
        if elf["e_type"] != "ET_EXEC":
            raise UnloadableError("it has not been linked")
        is_new = elf["e_ident"]["EI_ABIVERSION"] >= 8
        self._capability = (elf["e_flags"] >> 8 if is_new else elf["e_flags"]) & 0xFF
        self._sections = list(elf.iter_sections())
        self._named = {section.name: section for section in self._sections}
        table = self._named[".symtab"]
        if not isinstance(table, SymbolTableSection):
            raise UnloadableError("it has no symbols")
        self._symbols = list(table.iter_symbols())
        self._contents: dict[int, bytearray] = {}
        self._addresses: dict[int, int] = {}
        self._externals: dict[str, int] = {}

    def module(self) -> Module:
        code = self._place(r"\.text\..*", CODE_ADDRESS)
        variables = self._place(r"\.nv\.global(\.init)?", _GLOBALS_ADDRESS, gap=1 << 20)
        banks = self._place(r"\.nv\.constant[1-9]\d*(\..*)?", 0)
        for section in self._sections:
            if isinstance(section, RelocationSection) and section["sh_info"] in self._contents:
                self._relocate(section, self._contents[section["sh_info"]])
        lines = [f"memory {self._addresses[i]} {self._contents[i].hex()}" for i in variables]
        lines += [f"external {name} {address}" for name, address in self._externals.items()]
        lines += self._banks(banks, owner="")
        for symbol in self._symbols:
            if symbol["st_info"]["type"] == "STT_OBJECT" and symbol["st_shndx"] in self._contents:
                lines.append(self._variable(symbol))
        for index, symbol in enumerate(self._symbols):
            if f".nv.constant0.{symbol.name}" in self._named:  # Only a kernel has parameters.
                lines += [*self._kernel(index, symbol), *self._banks(banks, symbol.name)]
        return Module(self._capability, b"".join(self._contents[i] for i in code), lines)

    def _place(self, pattern: str, address: int, gap: int = 0) -> list[int]:
        """Lays the sections out from `address` on, or each at 0 in a space of its own."""
        placed = []
        for index, section in enumerate(self._sections):
            if re.fullmatch(pattern, section.name) and section["sh_size"]:
                if section["sh_size"] > _LARGEST_GLOBALS:
                    raise UnloadableError(f"{section.name} exceeds {_LARGEST_GLOBALS >> 20} MiB")
                self._contents[index], self._addresses[index] = bytearray(section.data()), address
                if gap:
                    address += (section["sh_size"] // gap + 2) * gap
                elif address:
                    address += section["sh_size"]
                placed.append(index)
        return placed

    def _address_of(self, symbol: Symbol) -> int:
        if symbol["st_shndx"] in self._addresses:
            return self._addresses[symbol["st_shndx"]] + int(symbol["st_value"])
        if symbol["st_shndx"] != "SHN_UNDEF" or symbol["st_info"]["type"] != "STT_FUNC":
            raise UnloadableError(f"only the driver knows where {symbol.name} is")
        return self._externals.setdefault(symbol.name, _FIRST_EXTERNAL + 16 * len(self._externals))

    def _relocate(self, section: RelocationSection, content: bytearray) -> None:
        for entry in section.iter_relocations():
            kind, start = entry["r_info_type"], entry["r_offset"]
            symbol = self._symbols[entry["r_info_sym"]]
            if kind not in _RELOCATIONS or (kind == 0x04 and self._bank_of(symbol) is not None):
                raise UnloadableError(f"its relocation {kind:#x} of {symbol.name} is unknown")
            place = slice(start, start + (8 if kind <= 0x04 else 16))
            bits = int.from_bytes(content[place], "little")
            fields = [(first, (1 << count) - 1, to) for first, count, to in _RELOCATIONS[kind]]
            in_place = sum((bits >> to & mask) << first for first, mask, to in fields)
            address = self._address_of(symbol) + entry.entry.get("r_addend", in_place)
            for first, mask, to in fields:
                bits = bits & ~(mask << to) | (address >> first & mask) << to
            content[place] = bits.to_bytes(place.stop - place.start, "little")

    def _bank_of(self, symbol: Symbol) -> int | None:
        if symbol["st_shndx"] not in self._contents:
            return None
        bank = re.match(r"\.nv\.constant(\d+)", self._sections[symbol["st_shndx"]].name)
        return int(bank[1]) if bank else None

    def _banks(self, banks: list[int], owner: str) -> Iterator[str]:
        for index in banks:
            number, _, kernel = self._sections[index].name[len(".nv.constant") :].partition(".")
            if kernel == owner:
                yield f"bank {number} {self._contents[index].hex()}"

    def _variable(self, symbol: Symbol) -> str:
        bank = self._bank_of(symbol) or 0
        return f"variable {symbol.name} {bank} {self._address_of(symbol)} {symbol['st_size']}"

    def _kernel(self, index: int, symbol: Symbol) -> Iterator[str]:
        shared = self._named.get(f".nv.shared.{symbol.name}")
        shared_bytes = shared["sh_size"] if shared else 0
        yield f"kernel {symbol.name} {self._address_of(symbol)} {shared_bytes}"
        for name, value in _attributes(self._named[".nv.info"]):
            if name in _AMOUNTS:
                owner, amount = struct.unpack("<II", value)
                if owner == index and amount != _UNBOUNDED:
                    yield f"{_AMOUNTS[name]} {amount}"
        first, parameters = 0, []
        for name, value in _attributes(self._named[f".nv.info.{symbol.name}"]):
            if name == _PARAMETER_BANK:
                first = struct.unpack("<IHH", value)[1]
            elif name == _PARAMETER:
                parameters.append(struct.unpack("<4xHHI", value))
            elif name == _MOST_THREADS:
                x, y, z = struct.unpack("<III", value)
                yield f"threads {x * y * z}"
            elif name in _LAUNCH_RULES:
                yield f"needs {_LAUNCH_RULES[name]}"
        for _, offset, traits in sorted(parameters):
            yield f"parameter {first + offset} {traits >> 18}"
