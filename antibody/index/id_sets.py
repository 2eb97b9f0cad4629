"""Sets of trace ids as sorted arrays, so that 100,000 load and intersect in milliseconds."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from hashlib import sha256
from itertools import chain, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from antibody.core.trace import TRACE_ID

_NUMBER, _STAMP = np.dtype("<u8"), np.dtype("<i8")
_OTHER_FILE = re.compile(rf"/(?!{TRACE_ID.pattern}\.json/)([^/]+)")
_PAGE_BITS = 40  # An id's first two digits name its page.


class IdSet:
    def __init__(self, numbers: NDArray[np.uint64] | None = None) -> None:
        self._numbers = np.empty(0, _NUMBER) if numbers is None else numbers

    @classmethod
    def of(cls, ids: Iterable[str]) -> Self:
        return ids if isinstance(ids, cls) else cls.of_numbers(int(each[3:], 16) for each in ids)

    @classmethod
    def of_numbers(cls, numbers: Iterable[int]) -> Self:
        return cls(_distinct(np.fromiter(numbers, _NUMBER)))

    @classmethod
    def of_files(cls, names: Iterable[str]) -> tuple[Self, list[str]]:
        """The ids of those that are named as a trace's file is, and the other names."""
        parts = _OTHER_FILE.split(f"/{'/'.join(names)}/")
        digits = "".join(parts[::2]).replace(".json", "").replace("/tr-", "0000")
        numbers = np.frombuffer(bytes.fromhex(digits.rstrip("/")), ">u8").astype(_NUMBER)
        # A file that is replaced during a listing can be in it twice.
        return cls(_distinct(np.sort(numbers))), parts[1::2]

    @classmethod
    def union(cls, sets: Iterable["IdSet"]) -> Self:
        parts = [each._numbers for each in sets if each]
        return cls(_distinct(np.concatenate(parts))) if parts else cls()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(np.frombuffer(data, _NUMBER))

    def __bytes__(self) -> bytes:
        return self._numbers.tobytes()

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[str]:
        return _ids(self._numbers)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IdSet) and np.array_equal(self._numbers, other._numbers)

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __contains__(self, identifier: object) -> bool:
        if not isinstance(identifier, str) or not TRACE_ID.fullmatch(identifier):
            return False
        number = np.uint64(int(identifier[3:], 16))
        place = self._numbers.searchsorted(number)
        return bool(place < len(self) and self._numbers[place] == number)

    def __and__(self, other: Self) -> Self:
        fewer, more = (self, other) if len(self) <= len(other) else (other, self)
        return type(self)(fewer._numbers[fewer._within(more)])

    def __sub__(self, other: Self) -> Self:
        return type(self)(self._numbers[~self._within(other)]) if other else self

    def __or__(self, other: Self) -> Self:
        return self.union([self, other]) if other else self

    def among(self, other: "IdSet") -> NDArray[np.bool_]:
        """For each of these ids in order, whether the other set has it. Quick if that is small."""
        found = np.zeros(len(self), bool)
        found[self._numbers.searchsorted((other & self)._numbers)] = True
        return found

    def shuffled(self, seed: str) -> Iterator[str]:
        """A random order in which no id's place depends on which others are present.

        So the page and the command line agree, and an import does not restart a draw.
        """
        salt = np.uint64(int.from_bytes(sha256(seed.encode("utf-8", "replace")).digest()[:8]))
        mixed = (self._numbers ^ salt) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
        # Callers seldom read far, so the bulk is sorted only when they get to it.
        parts = (mixed < np.uint64(1 << 59), mixed >= np.uint64(1 << 59))
        return chain.from_iterable(
            _ids(self._numbers[part][mixed[part].argsort()]) for part in parts
        )

    def _within(self, other: "IdSet") -> NDArray[np.bool_]:
        if not len(other):
            return np.zeros(len(self), bool)
        places = other._numbers.searchsorted(self._numbers).clip(max=len(other) - 1)
        found: NDArray[np.bool_] = other._numbers[places] == self._numbers
        return found


class Versions:
    """Some traces, each with the stamp that its file had. Two are equal only if they are one."""

    def __init__(self, ids: IdSet | None = None, stamps: NDArray[np.int64] | None = None) -> None:
        self.ids = ids or IdSet()
        self._stamps = np.empty(0, _STAMP) if stamps is None else stamps

    @classmethod
    def of(cls, ids: IdSet, stamps: Sequence[int]) -> Self:
        """`stamps` are in the order of `ids`."""
        return cls(ids, np.array(stamps, _STAMP))

    @classmethod
    def from_bytes(cls, data: bytes, digest: str) -> Self:
        half = len(data) // 2
        versions = cls(IdSet.from_bytes(data[:half]), np.frombuffer(data[half:], _STAMP))
        versions.digest = digest
        return versions

    def __bytes__(self) -> bytes:
        return bytes(self.ids) + self._stamps.tobytes()

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def digest(self) -> str:
        return sha256(bytes(self)).hexdigest()

    @property
    def stamps(self) -> list[int]:
        return list(self._stamps.tolist())

    def items(self) -> Iterator[tuple[str, int]]:
        return zip(self.ids, self.stamps, strict=True)

    def same_in(self, now: "Versions") -> "Versions":
        """Those whose files have not changed. One with no stamp may have."""
        if not now:
            return now
        numbers, present = self.ids._numbers, now.ids._numbers
        places = present.searchsorted(numbers).clip(max=len(now) - 1)
        same = (present[places] == numbers) & (now._stamps[places] == self._stamps)
        return self._part(same & (self._stamps != 0))

    def only(self, ids: IdSet) -> "Versions":
        return self._part(self.ids._within(ids))

    def without(self, ids: IdSet) -> "Versions":
        return self._part(~self.ids._within(ids)) if ids else self

    def updated(self, newer: "Versions") -> "Versions":
        if not (rest := self.without(newer.ids)):
            return newer
        numbers = np.concatenate([rest.ids._numbers, newer.ids._numbers])
        order = numbers.argsort(kind="stable")
        return Versions(IdSet(numbers[order]), np.concatenate([rest._stamps, newer._stamps])[order])

    def pages(self) -> Iterator[tuple[int, "Versions"]]:
        """In up to 256 parts, each with its number. A trace is always on the same page."""
        numbers = self.ids._numbers
        starts = numbers.searchsorted(np.arange(257, dtype=_NUMBER) << np.uint64(_PAGE_BITS))
        for page, (start, end) in enumerate(pairwise(starts.tolist())):
            if start < end:
                yield page, Versions(IdSet(numbers[start:end]), self._stamps[start:end])

    def _part(self, kept: NDArray[np.bool_]) -> "Versions":
        return self if kept.all() else Versions(IdSet(self.ids._numbers[kept]), self._stamps[kept])


def _distinct(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    numbers = np.sort(numbers, kind="stable")  # Quick on the sorted runs that it is mostly given.
    return numbers[np.append(True, numbers[1:] != numbers[:-1])] if len(numbers) else numbers


def _ids(numbers: NDArray[np.uint64]) -> Iterator[str]:
    """Spelled a thousand at a time, since many callers stop early and others read them all."""
    digits = numbers.astype(">u8").view(np.uint8).reshape(-1, 8)[:, 2:]
    parts = (digits[at : at + 1000].tobytes().hex(" ", 6) for at in range(0, len(digits), 1000))
    return chain.from_iterable(f"tr-{each.replace(' ', ' tr-')}".split() for each in parts)
