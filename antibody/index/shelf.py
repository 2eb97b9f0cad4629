"""Which traces there are, and which of their files have changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from antibody.index.id_sets import IdSet, Versions
from antibody.workspace.traces import TraceStore


@dataclass(frozen=True)
class Shelf:
    """Each conversation once: a version that a longer one supersedes is on no list."""

    stamp: int | None = None  # The store's, when this was taken. None for a first guess.
    sent: IdSet = field(default_factory=IdSet)
    drafts: IdSet = field(default_factory=IdSet)
    damaged: Mapping[str, str] = field(default_factory=dict)  # By name, what is wrong.
    unanswered: IdSet = field(default_factory=IdSet)  # They have no reply.

    @cached_property
    def readable(self) -> IdSet:
        return self.sent | self.drafts


class Listing:
    """The files in the store at one moment. A `guess` goes by their names, and has no stamp."""

    def __init__(self, store: TraceStore, *, guess: bool = False) -> None:
        self._store = store
        self.stamp = None if guess else store.stamp()
        self.ids, others = IdSet.of_files(store.file_names())
        self.misnamed = {
            name.removesuffix(".json"): (
                f"traces/{name} is not named as a trace is, so it was not checked. "
                "Move it out of there, and import it if it is a log."
            )
            for name in sorted(others)
            if name.find(".") > 0 and _is_named_as_a_log(name)
        }

    @cached_property
    def names(self) -> list[str]:
        return list(self.ids)

    @cached_property
    def versions(self) -> Versions:
        """This looks at every file, so a first run, with nothing to compare, does without it."""
        return Versions.of(self.ids, self._store.stamps(self.names))

    def still(self, seen: Versions) -> Versions:
        """The part of what was seen before that is as it was."""
        if self.stamp is None:
            return seen.only(self.ids)
        return seen.same_in(self.versions) if len(seen) else seen


def _is_named_as_a_log(name: str) -> bool:
    from antibody.logs.files.finding import is_named_as_a_log

    return is_named_as_a_log(name)
