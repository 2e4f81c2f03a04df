"""The order of the passes over a large file, whose tests are too slow for the usual ones."""

from collections.abc import Callable

from cuda_repros.reduce.clues import blamed_tokens
from cuda_repros.reduce.dependencies import Dependencies
from cuda_repros.reduce.large import roots
from cuda_repros.reduce.large.instances import function_addresses, kernel_instances
from cuda_repros.reduce.large.preprocessing import plainer_forms
from cuda_repros.reduce.outline import Outline
from cuda_repros.reduce.schedule import Schedule
from cuda_repros.reduce.search import Search, size_of
from cuda_repros.reduce.sides import Sides
from cuda_repros.toolchain import clang
from cuda_repros.triage.trial import RUN

_TOKENS_OF_A_LARGE_FILE = 6000
_TOKENS_OF_SEVERAL_KERNELS = 1000
_BACK_END = ("nvvm", "ptxas", clang.BACK_END)


def _is_large(text: str) -> bool:
    return size_of(text)[0] > _TOKENS_OF_A_LARGE_FILE


def is_worth_cutting_down(text: str, stage: str) -> bool:
    """ptxas fails in one kernel, which is soon found in a smaller file too."""
    return _is_large(text) or (stage == "ptxas" and size_of(text)[0] > _TOKENS_OF_SEVERAL_KERNELS)


class LargeSchedule(Schedule):
    def __init__(
        self, search: Search, sides: Sides, announce: Callable[[str], None], notes: list[str]
    ) -> None:
        super().__init__(search, sides.bad.trial.stage == RUN, announce, notes)
        self._sides, self._tried_device_view = sides, False

    def run(self) -> None:
        self._step("what the failure needs", self._cut_down)
        if self._sides.bad.trial.stage in _BACK_END and _is_large(self._search.text):
            self._step("device functions", self._keep_functions)
        super().run()

    def _cut_down(self) -> None:
        search, sides = self._search, self._sides
        if sides.bad.trial.stage in _BACK_END and self._keep_kernels():
            return
        forms = [*plainer_forms(sides, search.text, search.jobs), search.text]
        if self._is_program:
            any(roots.keep_main(search, form) for form in forms)
        elif self._keep_blamed(forms[0]) or any(roots.keep_any(search, form) for form in forms):
            self._drop_host_view()

    def _keep_kernels(self) -> bool:
        """First as the device sees them. The host's pass may not take that, so it is checked."""
        search, sides = self._search, self._sides
        forms = plainer_forms(sides, search.text, search.jobs, for_host=self._tried_device_view)
        form, self._tried_device_view = next(iter(forms), search.text), True
        if found := roots.keep_kernels(search, form, kernel_instances(sides, search.text)):
            search.confirm()
        return found

    def _keep_functions(self) -> None:
        """A kernel can reach the code at fault through a thousand lines of templates."""
        text = self._search.text
        roots.keep_functions(self._search, text, function_addresses(self._sides, text))

    def _keep_blamed(self, form: str) -> bool:
        search = self._search
        names_a_place = blamed_tokens(Outline(search.text), search.oracle.said(search.text))
        return bool(names_a_place) and roots.keep_blamed_parts(search, form)

    def _drop_host_view(self) -> None:
        """Settles each #if as for the device, if the host's pass can take that too."""
        search = self._search
        for form in plainer_forms(self._sides, search.text, search.jobs, for_host=False)[:1]:
            graph = Dependencies(form)
            any(map(search.accept_if_sound, (graph.text_of(graph.used_parts), form)))
