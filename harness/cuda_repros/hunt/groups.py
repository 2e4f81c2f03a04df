"""Specimens that seem to have one cause, and the patterns that steer the search away from them."""

from dataclasses import dataclass, field

from cuda_repros.hunt.examination import Specimen
from cuda_repros.hunt.terms import likeness

Pattern = frozenset[str]  # A kernel with all of these traits is left out.

_LEAST_LIKENESS = 0.5
_MEMBERS_TO_GENERALISE = 2


@dataclass
class Group:
    known: str | None
    members: list[Specimen]

    @property
    def smallest(self) -> Specimen:
        return min(self.members, key=lambda member: len(member.operations))


@dataclass
class Groups:
    all: list[Group] = field(default_factory=list)
    doubts: list[Specimen] = field(default_factory=list)
    patterns: list[Pattern] = field(default_factory=list)  # It only grows.

    def avoids(self, traits: frozenset[str]) -> bool:
        return any(pattern <= traits for pattern in self.patterns[:])

    def add_doubt(self, specimen: Specimen) -> None:
        self.doubts.append(specimen)
        self.patterns.append(specimen.traits)

    def add(self, specimen: Specimen, known: str | None) -> Group:
        group = self._group_for(specimen, known)
        self.patterns.append(specimen.traits)
        # What two forms share is avoided too, if it says which operation feeds which.
        for member in group.members:
            shared = member.traits & specimen.traits
            links = [trait for trait in shared if ">" in trait]
            is_most = 3 * len(shared) >= min(len(member.traits), len(specimen.traits))
            if links and is_most and not self.avoids(shared):
                self.patterns.append(shared)
        group.members.append(specimen)
        return group

    def _group_for(self, specimen: Specimen, known: str | None) -> Group:
        """A new specimen never joins a known group: only the catalogue can make it known."""
        alike = [group for group in self.all if group.known == known]
        best = max(alike, key=lambda group: _kinship(group, specimen), default=None)
        if best and (known or _kinship(best, specimen) >= _LEAST_LIKENESS):
            return best
        self.all.append(Group(known, []))
        return self.all[-1]


def _kinship(group: Group, specimen: Specimen) -> float:
    def marks(one: Specimen) -> tuple[object, ...]:
        return one.stage, one.is_crash and one.failure.detail, one.fixed_in

    alike = (member for member in group.members if marks(member) == marks(specimen))
    return max((likeness(member.terms, specimen.terms) for member in alike), default=0)
