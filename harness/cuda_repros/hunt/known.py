"""Whether a repro of the catalogue explains a specimen. In doubt, it does not."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from cuda_repros.hunt.bench import Bench
from cuda_repros.hunt.examination import Specimen
from cuda_repros.hunt.terms import Terms, likeness, modifiers_in, terms_of_kernels
from cuda_repros.lookup.history import History, load_history, presence_in
from cuda_repros.model import flags as nvcc_flags
from cuda_repros.model.catalogue import Recipe, Repro
from cuda_repros.model.versions import parse_version
from cuda_repros.toolchain.cache import Cache, Step, key_of
from cuda_repros.toolchain.sources import Sources

_LEAST_LIKENESS, _LEAST_RESEMBLANCE = 0.6, 0.5
_WORTH_OF_A_RELATIVE = 0.85


class Catalogue:
    def __init__(self, bench: Bench, repros: Sequence[Repro]) -> None:
        self._bench, self._cache = bench, Cache()
        self._histories = [
            load_history(one) for one in repros if one.about.stage in ("ptxas", "nvvm", "front-end")
        ]
        self._terms: dict[str, list[Terms]] = {}

    def explanation(self, specimen: Specimen) -> str | None:
        score, name = max(self.scores(specimen), default=(0, ""))
        specimen.resembles = name if score >= _LEAST_RESEMBLANCE else None
        return name if score >= _LEAST_LIKENESS else None

    def scores(self, specimen: Specimen) -> Iterator[tuple[float, str]]:
        """Of the repros that nothing rules out. A relative's likeness counts for less."""
        for history in self._histories:
            if _ends_alike(history, specimen) and self._has_its_versions(history, specimen):
                for terms in self.terms_of(history):
                    if modifiers_in(terms) - modifiers_in(specimen.terms):
                        continue
                    yield likeness(specimen.terms, terms), history.repro.id
                    for form in specimen.relatives:
                        yield _WORTH_OF_A_RELATIVE * likeness(form.terms, terms), history.repro.id

    def _has_its_versions(self, history: History, specimen: Specimen) -> bool:
        """It fails only where the repro does, and what mended it mended the repro too."""
        on_arch = history.architectures.get(str(self._bench.arch))
        timeline = on_arch.both if on_arch and on_arch.both else history.toolkits

        def is_affected(version: str) -> bool | None:
            return presence_in(timeline, parse_version(version)).affected

        failing = [version for version, fails in specimen.versions.items() if fails]
        if specimen.fixed_in and is_affected(specimen.fixed_in):
            return False
        return any(timeline.values()) and False not in map(is_affected, failing)

    def terms_of(self, history: History) -> list[Terms]:
        """Of each kernel of each shape."""
        repro = history.repro
        if repro.id not in self._terms:
            texts = {self._ptx(Sources.of(repro), recipe) for recipe in repro.shapes.values()}
            self._terms[repro.id] = [terms for ptx in texts for terms in terms_of_kernels(ptx)]
        return self._terms[repro.id]

    def _ptx(self, sources: Sources, recipe: Recipe) -> str:
        """Where cicc crashes or folds everything away, that of the control."""
        if recipe.language == "ptx":
            return sources.files["repro.ptx"].decode(errors="replace")
        nvcc = self._bench.usual.compilers.nvcc
        for flags in (recipe.flags, recipe.control_flags()):
            own = nvcc_flags.without(flags, nvcc_flags.PHASE)
            arguments = (f"-arch={self._bench.arch}", *own, "-ptx", "repro.cu")

            def build(folder: Path, arguments: tuple[str, ...] = arguments) -> Step:
                sources.copy_to(folder)
                step = nvcc.run(arguments, folder, cpu_seconds=recipe.compile_seconds)
                if step.outcome.status != "ok":
                    return step
                ptx = self._cache.store((folder / "repro.ptx").read_bytes())
                return msgspec.structs.replace(step, product=ptx)

            key = key_of("ptx", nvcc.toolkit.fingerprint, sources.key, arguments)
            product = self._cache.perform(key, build).product
            if product and any(terms_of_kernels(ptx := self._cache.path(product).read_text())):
                return ptx
        return ""


def _ends_alike(history: History, specimen: Specimen) -> bool:
    about = history.repro.about
    if about.stage != specimen.stage:
        return False
    if not specimen.is_crash:
        is_kernel = any(recipe.kind == "kernel" for recipe in history.repro.shapes.values())
        needs_nan = re.search(r"(?<!\.)\bNaN\b", about.title)
        has_its_input = specimen.is_given_nan or not needs_nan
        return is_kernel and has_its_input and about.effect in ("wrong-answer", "fault")
    said = specimen.failure.detail
    return any(
        signature.check == f"build/{specimen.stage}"
        and (signature.got == said or re.search(signature.matches or "(?!)", said))
        for signature in history.expectation.signature
    )
