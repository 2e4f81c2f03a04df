"""Specimens that seem to have one cause, and the patterns that steer the search away from them."""

from dataclasses import dataclass, field

from cuda_repros.hunt.examination import Specimen
from cuda_repros.hunt.terms import likeness

Pattern = frozenset[str]  # A kernel with all of these traits is left out.

_LEAST_LIKENESS = 0.6


@dataclass(eq=False)
class Group:
    known: str | None
    members: list[Specimen]

    @property
    def smallest(self) -> Specimen:
        return min(self.members, key=lambda member: len(member.operations))


@dataclass
class Groups:
    all: list[Group] = field(default_factory=list)
    patterns: list[Pattern] = field(default_factory=list)  # It only grows.

    def avoids(self, traits: frozenset[str]) -> bool:
        return any(pattern <= traits for pattern in self.patterns[:])

    def add(self, specimen: Specimen, known: str | None) -> Group:
        self._steer_from(specimen)
        self.all.append(group := Group(known, [specimen]))
        for earlier in self.all[:-1]:
            if _belong_together(earlier, group):
                self.all.remove(group)
                earlier.known = earlier.known or group.known
                earlier.members += group.members
                group = earlier
        return group

    def _steer_from(self, specimen: Specimen) -> None:
        for form in specimen.forms:
            if form.traits and not self.avoids(form.traits):
                self.patterns.append(form.traits)


def _belong_together(first: Group, second: Group) -> bool:
    """Kinship alone makes nothing known: each new member must also resemble that repro."""
    if first.known and second.known:
        return first.known == second.known
    known = first.known or second.known
    members = first.members + second.members
    if known and any(member.resembles != known for member in members):
        return False
    return any(_are_kin(one, other) for one in first.members for other in second.members)


def _are_kin(first: Specimen, second: Specimen) -> bool:
    def marks(one: Specimen) -> tuple[object, ...]:
        return one.stage, one.failure.stage, one.failure.detail, one.fixed_in

    def takes_after(one: Specimen, other: Specimen) -> bool:
        return any(
            (form.traits and form.traits <= one.traits)
            or likeness(form.terms, one.terms) >= _LEAST_LIKENESS
            for form in other.forms
        )

    return marks(first) == marks(second) and (
        takes_after(first, second) or takes_after(second, first)
    )
