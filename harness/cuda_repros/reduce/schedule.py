"""The order of the passes: what removes most for the fewest tests comes first."""

import shutil
from collections.abc import Callable

from cuda_repros.reduce import cvise, edits, functions, records
from cuda_repros.reduce.includes import Includes
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.passes import Passes
from cuda_repros.reduce.pruning import Pruner
from cuda_repros.reduce.search import Search
from cuda_repros.reduce.simplifying import Proposer
from cuda_repros.reduce.slicing import keep_blamed
from cuda_repros.reduce.waves import Waves

SIMPLIFIERS: dict[str, Proposer] = {
    "macros": edits.macros,
    "namespaces": edits.namespaces,
    "access": edits.access_labels,
    "parameters": functions.parameters,
    "names": edits.slices,
    "wrappers": edits.wrappers,
    "calls": functions.inlined_calls,
    "templates": records.instantiated_templates,
    "objects": records.split_objects,
    "variables": edits.variables,
    "lists": edits.list_items,
    "expressions": edits.operands,
    "conditionals": edits.branches,
}
_TIDYING = (edits.access_labels, edits.unused_declarations, edits.macros, edits.namespaces)
_INLINING = (
    functions.inlined_calls,
    edits.variables,
    functions.parameters,
    records.instantiated_templates,
    records.split_objects,
)
_CHANGE_MEANING = (edits.statements, edits.slices, edits.wrappers, edits.operands, edits.list_items)
_LINES_OF_A_LARGE_PART = 7


class Schedule(Passes):
    def __init__(
        self, search: Search, is_program: bool, announce: Callable[[str], None], notes: list[str]
    ) -> None:
        super().__init__(search, announce)
        self._is_program, self._notes = is_program, notes
        self._includes = Includes(search)

    def run(self) -> None:
        if self._is_program:
            self._largest_first()
        else:
            self._step("the lines at fault", lambda: keep_blamed(self._search))
        self._simplify("include guards", edits.include_guards, Outline)
        self._prune("declarations", deep=False)
        self._simplify("conditionals", edits.branches, Outline)
        self._prune("statements", deep=True)
        self._until_stuck()
        self._simplify("specifiers", edits.specifiers, Outline)
        self._simplify("members", records.joined_fields, Outline)
        self._second_chance()
        if not shutil.which(cvise.PROGRAM):
            self._notes.append(
                "C-Vise is not installed (package `cvise`); it may shrink this more."
            )
        elif self._step("C-Vise", self._cvise):
            self._second_chance()
            self._until_stuck()
        self._settle()

    def _second_chance(self) -> None:
        """An edit that failed once was not tried again, though what needed it may be gone."""
        self._search.refused.clear()
        self._includes.forget_obstacles()
        if self._step("headers", self._includes.drop) | self._prune("statements", deep=True):
            self._until_stuck()
        self._settle()

    def _largest_first(self) -> None:
        """Most of a program is needed for it to pass, so bisection gains little."""
        self._step("headers", self._cheapen)
        self._simplify("include guards", edits.include_guards, Outline)
        self._simplify("conditionals", edits.branches, Outline)
        waves = Waves(self._search, _CHANGE_MEANING)
        self._step("large parts", lambda: waves.run(_TIDYING, _LINES_OF_A_LARGE_PART))
        self._step("lines", lambda: waves.run((*_TIDYING, *_INLINING), 1))
        self._step("parts of lines", lambda: waves.run((*_TIDYING, *_INLINING), 0))

    def _until_stuck(self) -> None:
        shrank = True
        while shrank:
            shrank = False
            for name, propose in SIMPLIFIERS.items():
                if self._simplify(name, propose, Outline):
                    self._prune("statements", deep=True)
                    shrank = True
            shrank = shrank or self._prune("named statements", deep=True, blind=True)

    def _prune(self, name: str, *, deep: bool, blind: bool = False) -> bool:
        def prune() -> None:
            while Pruner(self._search, deep=deep, blind=blind).prune():
                self._cheapen()

        return self._step(name, prune)

    def _cheapen(self) -> None:
        self._includes.drop()
        super()._cheapen()

    def _cvise(self) -> None:
        # A program's tests are slow, and its single tokens are mostly messages and checks.
        if problem := cvise.run_cvise(self._search, by_tokens=not self._is_program):
            self._notes.append(problem)
