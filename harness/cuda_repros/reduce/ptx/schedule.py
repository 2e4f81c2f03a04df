"""The order of the passes over PTX."""

import functools
from collections.abc import Callable

from cuda_repros.reduce.draft import Edit
from cuda_repros.reduce.passes import Passes
from cuda_repros.reduce.ptx import edits, naming
from cuda_repros.reduce.ptx.cutting import Cut, Mended, Sliced
from cuda_repros.reduce.ptx.module import Module

SIMPLIFIERS = {
    "predicates": edits.predicates,
    "copies": edits.bypasses,
    "operands": edits.operands,
    "parameters": edits.headers,
}


class PtxSchedule(Passes):
    def run(self) -> None:
        self._halve("debug information", edits.debug_information, Module)
        self._halve("functions", edits.definitions, edits.Linked)
        # Whole chains go first: after a cut, a crash may come to hang on the pressure on registers.
        self._halve("effects", edits.effects, Sliced)
        self._halve("slices", edits.instructions, Sliced)
        self._halve("declarations", edits.unused, Module)
        self._halve("blocks", edits.blocks, Cut)
        self._until_stuck()
        self._search.refused.clear()
        self._until_stuck()
        self._settle()

    def _until_stuck(self) -> None:
        before = ""
        while before != self._search.text:
            before = self._search.text
            self._halve("instructions", edits.instructions, Cut)
            self._halve("slices", edits.instructions_and_stores, Sliced)
            self._halve("instructions", edits.instructions_and_stores, Mended)
            self._halve("declarations", edits.unused, Module)
            self._simplify("calls", edits.kernels_of_functions, Module)
            self._halve("functions", edits.definitions, edits.Linked)
            self._halve("debug information", edits.debug_information, Module)
            for rename in (naming.renumbered, naming.register_ranges, naming.short_symbols):
                self._step("names", functools.partial(self._rename, rename))
            for name, propose in SIMPLIFIERS.items():
                self._simplify(name, propose, Sliced)

    def _rename(self, rename: Callable[[Module], Edit]) -> None:
        module = Module(self._search.text)
        self._search.accept(module.edited(rename(module)))
