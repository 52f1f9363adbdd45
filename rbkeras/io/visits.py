"""A child's visit: both eyes on one day, which is what a clinician reads and signs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from rbkeras.io.schema import EyeResult


@dataclass(frozen=True)
class Visit:
    key: str
    eyes: tuple[EyeResult, ...]  # the right one first

    @property
    def child(self) -> str | None:
        return self.eyes[0].child or self.eyes[0].patient

    @property
    def exam(self) -> str | None:
        return self.eyes[0].exam or self.eyes[0].day

    @property
    def title(self) -> str:
        return self.child or self.eyes[0].id

    @property
    def is_identified(self) -> bool:
        """Whether child, date and side were given for each eye, which findings and a signature need."""
        return all(eye.patient and eye.exam and eye.side for eye in self.eyes)

    @property
    def photos(self) -> list[str]:
        return [name for eye in self.eyes for name in eye.photos]


def find_visits(eyes: Iterable[EyeResult]) -> list[Visit]:
    """An eye stands alone where its child is unknown, or where its side would be there twice on no stated exam."""
    named: dict[tuple[str, str], list[EyeResult]] = defaultdict(list)
    alone = []
    for eye in eyes:
        if eye.child:
            named[eye.child.casefold(), eye.exam or eye.day or ""].append(eye)
        else:
            alone.append(eye)
    visits = []
    for (child, exam), own in named.items():
        if len({eye.side for eye in own}) == len(own) or all(eye.patient and eye.exam for eye in own):
            own.sort(key=lambda eye: ("right", "left", None).index(eye.side))
            visits.append(Visit(f"{child} / {exam}", tuple(own)))
        else:
            alone += own
    return [*visits, *(Visit(f"eye {eye.id}", (eye,)) for eye in alone)]
