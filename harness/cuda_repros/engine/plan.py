"""Decides which cells a matrix has."""

import functools
import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from cuda_repros.engine.cases import Case
from cuda_repros.model.architectures import Architecture, parse_architecture
from cuda_repros.model.catalogue import Recipe
from cuda_repros.model.compilers import NVCC, NVJITLINK, PTXAS, is_one_of
from cuda_repros.model.flags import STANDARD, only
from cuda_repros.model.kinds import INTERPRETED, Axis
from cuda_repros.model.matrix import CONTROL, DEFAULT, OPT_IN_FLAG_SETS, Matrix
from cuda_repros.model.pack import BuildOutcome, Cell
from cuda_repros.model.ptx import first_cuda_for
from cuda_repros.model.versions import Range, Version, parse_range
from cuda_repros.toolchain.compiler import Compiler, Order

# Where no GPU takes part, every machine builds the same cell, so its measurement holds for all.
REFERENCE_ARCHITECTURE = Architecture(90)
_TOOL_DEADLINE = 60
_USER = "+user"


@dataclass(slots=True)
class PlannedCell:
    cell: Cell
    case: Case
    recipe: Recipe
    compiler: Compiler
    flags: tuple[str, ...]
    runnable: bool  # By one of the matrix's targets; other images stay out of the pack.

    @property
    def is_native(self) -> bool:
        return self.recipe.is_written_for(self.compiler.name)

    @property
    def order(self) -> Order:
        cell, recipe = self.cell, self.recipe
        made = (recipe.traits.product, cell.arch, cell.route)
        sources = self.case.sources_of(cell.shape)
        return Order(sources, *made, self.flags, recipe.listing, recipe.compile_seconds)


@dataclass(frozen=True)
class Planner:
    matrix: Matrix
    targets: Sequence[Architecture]
    user_flags: tuple[str, ...] = ()
    unusable: dict[Compiler, str] = field(default_factory=dict)
    standby: Sequence[Architecture] = ()  # Targets that are interpreted in place of their GPU.
    axis: Axis | None = None  # Shapes without it are left out.
    on_call: Collection[Compiler] = ()  # These build only what is written for them.

    def cells(self, case: Case, compiler: Compiler) -> Iterator[PlannedCell]:
        for shape, written in case.shapes.items():
            if not (recipe := self._recipe_for(compiler, written)):
                continue
            architectures, obstacle = self._architectures(recipe, compiler)
            for arch in architectures:
                for route in self._routes(recipe, arch):
                    site = _Site(case, shape, recipe, compiler, arch, route, self.user_flags)
                    runnable = not recipe.needs_gpu or self._can_run(arch, route)
                    if obstacle:
                        skipped = site.cell(DEFAULT, (), runnable=False)
                        skipped.cell.build = BuildOutcome("skipped", summary=obstacle)
                        yield skipped
                    else:
                        yield from self._flag_sweep(site, runnable)
            if recipe.can_be_interpreted and {"sass", INTERPRETED} & {*self.matrix.routes}:
                yield from self._interpreted(case, shape, recipe, compiler)

    def _recipe_for(self, compiler: Compiler, recipe: Recipe) -> Recipe | None:
        """What this compiler has to do of it, if anything."""
        name = compiler.name
        takers = recipe.compilers[:1] if compiler in self.on_call else recipe.compilers
        if recipe.kind not in self.matrix.kinds or not is_one_of(name, takers):
            return None
        if self.axis not in (None, *recipe.swept):
            return None
        if not self._sweeps(compiler, recipe):
            recipe = replace(recipe, axes=())
        # These add nothing to the PTX that the driver would get.
        if name == NVJITLINK or (name == PTXAS and recipe.language != "ptx"):
            recipe = replace(recipe, routes=tuple(set(recipe.routes) - {"jit"}))
        return recipe

    def _sweeps(self, compiler: Compiler, recipe: Recipe) -> bool:
        first = self.matrix.compilers[:1]
        return recipe.is_written_for(compiler.name) or is_one_of(compiler.name, first)

    def _interpreted(
        self, case: Case, shape: str, recipe: Recipe, compiler: Compiler
    ) -> Iterator[PlannedCell]:
        swept = self._sweeps(compiler, recipe)
        named = set(map(parse_architecture, self.matrix.interpreted if swept else ()))
        wanted = named.union(self.standby)
        if recipe.architectures:
            wanted &= set(map(parse_architecture, recipe.architectures))
        on_gpu = self._architectures(recipe, compiler)[0] if "sass" in self.matrix.routes else []
        for arch in self._buildable(recipe, compiler, sorted(wanted))[0]:
            site = _Site(case, shape, recipe, compiler, arch, INTERPRETED, self.user_flags)
            for planned in self._flag_sweep(site, runnable=True):
                cell = planned.cell
                plain = cell.flags.removesuffix(_USER) in (DEFAULT, CONTROL)
                cell.standby = not (plain and arch in named)
                if arch not in on_gpu or not self._can_run(arch, "sass"):
                    cell.runs_on = (0, 0)  # The pack has no `sass` cell that could replace it.
                if not cell.standby or arch in self.standby:
                    yield planned

    def _flag_sweep(self, site: "_Site", runnable: bool) -> Iterator[PlannedCell]:
        recipe, control = site.recipe, ""
        if recipe.has_control and runnable:
            planned = site.cell(CONTROL, recipe.control_flags(self.user_flags), runnable)
            planned.cell.is_control, control = True, planned.cell.id
            yield planned
        native = not recipe.needs_gpu or self._can_run(site.arch, "sass")
        for name, flags in self.matrix.flag_sets().items():
            axis = name if name in OPT_IN_FLAG_SETS else "flags"
            no_ptx = name == "lto" and site.route == "jit"
            if name == DEFAULT or (native and axis in recipe.swept and not no_ptx):
                planned = site.cell(name, (*recipe.flags, *flags, *self.user_flags), runnable)
                planned.cell.control = control
                yield planned

    def _architectures(self, recipe: Recipe, compiler: Compiler) -> tuple[list[Architecture], str]:
        """What to build for; or one architecture, with the reason why nothing can be built."""
        wanted = list(self.targets if recipe.needs_gpu else [REFERENCE_ARCHITECTURE])
        if "arch" in recipe.swept:
            wanted += [*self.targets, *map(parse_architecture, self.matrix.architectures)]
        wanted = sorted(set(map(parse_architecture, recipe.architectures)) or set(wanted))
        supported, obstacle = self._buildable(recipe, compiler, wanted)
        if not obstacle:
            return supported, ""
        return [next((arch for arch in wanted if arch in self.targets), wanted[0])], obstacle

    def _buildable(
        self, recipe: Recipe, compiler: Compiler, wanted: Sequence[Architecture]
    ) -> tuple[list[Architecture], str]:
        toolkit = compiler.toolkit
        least = parse_architecture(recipe.requires.capability)
        capable = [arch for arch in wanted if arch.capability >= least.capability]
        if not capable and not recipe.needs_gpu:
            capable = [least]
        supported = [arch for arch in capable if compiler.supports(arch)]
        if compiler in self.unusable:
            obstacle = self.unusable[compiler]
        elif toolkit.number not in parse_range(recipe.requires.toolkit):
            obstacle = f"needs toolkit {recipe.requires.toolkit}"
        elif not capable:
            obstacle = f"needs {least} or later"
        elif not supported:
            obstacle = f"{compiler.title} does not support {capable[0]}"
        else:
            return supported, ""
        return [], obstacle

    def _routes(self, recipe: Recipe, arch: Architecture) -> list[str]:
        if recipe.traits.own_route:
            return [recipe.traits.own_route]
        routes: list[str] = [route for route in self.matrix.routes if route in recipe.routes]
        # PTX that no target runs says nothing that its SASS cell does not.
        if "sass" in routes and not self._can_run(arch, "jit"):
            return ["sass"]
        return routes

    def _can_run(self, arch: Architecture, route: str) -> bool:
        lowest, highest = arch.runs_on(route)
        return any(lowest <= target.capability <= highest for target in self.targets)


@functools.lru_cache(1024)
def _revision(*parts: object) -> str:
    """A machine holds a cell to its past only while it is the same test."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class _Site:
    """Everything about a cell but its flags."""

    case: Case
    shape: str
    recipe: Recipe
    compiler: Compiler
    arch: Architecture
    route: str
    user_flags: tuple[str, ...]

    def cell(self, flag_set: str, flags: tuple[str, ...], runnable: bool) -> PlannedCell:
        recipe, toolkit, sources = (
            self.recipe,
            self.compiler.toolkit,
            self.case.sources_of(self.shape),
        )
        compiler, host = self.compiler.name, self.compiler.partner(sources)
        if compiler == NVCC and "host" in recipe.swept:
            host = self.compiler.host.exact_name
        release = toolkit.version if compiler == NVCC else f"{compiler}@{toolkit.version}"
        too_old = self.case.assumes_cxx17 and not self.compiler.defaults_to_cxx17
        if too_old and not only(flags, STANDARD):
            flags = (*flags, "-std=c++17")
        # Nothing was measured under the user's flags, so these cells must not pass for measured.
        if self.user_flags:
            flag_set += _USER
        name = f"{self.case.id}:{self.shape}" if self.shape else self.case.id
        cell = Cell(
            id=f"{name}/{release}/{host}/{self.arch}/{flag_set}/{self.route}",
            repro=self.case.id,
            shape=self.shape,
            kind=recipe.kind,
            compiler=compiler,
            toolkit=toolkit.version,
            host=host,
            arch=str(self.arch),
            flags=flag_set,
            route=self.route,
            tool=recipe.tool or "",
            env=recipe.env,
            faults=recipe.faults,
            isolated=recipe.isolated,
            peer=recipe.peer,
            device_dependent=recipe.device_dependent,
            revision=_revision(self.case.identity, flags, tuple(recipe.env.items())),
        )
        cell.deadline = recipe.deadline or (_TOOL_DEADLINE if recipe.tool else cell.deadline)
        if recipe.needs_gpu:
            cell.runs_on = self.arch.runs_on(self.route)
            # SASS and the runtime work on any driver of their major version. PTX needs its own,
            # and so do the tools, whose back ends are part of the driver.
            major, minor = toolkit.number[:2]
            oldest: Version = (major, minor) if self.route == "jit" or recipe.tool else (major,)
            if self.route == "jit" and sources.are_ptx:
                oldest = first_cuda_for(sources.files[sources.compiled[0]])
            required = parse_range(recipe.requires.driver)
            cell.drivers = Range(max(oldest, required.start), required.below)
        return PlannedCell(cell, self.case, recipe, self.compiler, flags, runnable)
