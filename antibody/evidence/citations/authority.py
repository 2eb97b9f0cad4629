"""One entry of a trusted or fabricated list, and where the lists are kept."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from antibody.core.errors import AntibodyError

Kind = Literal["trusted", "fabricated"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Authority(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    citations: tuple[str, ...] = ()
    year: int | None = None
    court: str | None = None
    url: str | None = None
    source: str | None = None  # Who says that it exists, or that it does not.
    holding: str | None = None
    misstatements: tuple[str, ...] = ()
    document: str | None = None  # Its id in the corpus.

    @property
    def citation(self) -> str:
        """For example "Terry v. Ohio, 392 U.S. 1 (1968)"."""
        return ", ".join([self.name, *self.citations[:1]]) + (
            f" ({self.year})" if self.year else ""
        )

    def fields(self) -> dict[str, Any]:
        """As JSON, without the empty ones."""
        return dict(msgspec.json.decode(msgspec.json.encode(self)))


_DECODER = msgspec.json.Decoder(Authority)


def list_files(sources: Path, kind: Kind) -> list[Path]:
    """A file of another type is refused: skipped quietly, its fabricated cases would not block."""
    paths = sorted(each for each in (sources / kind).glob("[!.]*") if each.stem.lower() != "readme")
    for path in paths:
        if path.suffix != ".jsonl":
            raise AntibodyError(
                f"{path} is not a stored list. Move it out of that folder, "
                f"and add it with `antibody sources add FILE --as {kind}`."
            )
    return paths


def read_list(path: Path) -> Iterator[Authority]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line := line.removeprefix(b"\xef\xbb\xbf").strip():
                try:
                    yield _DECODER.decode(line)
                except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                    raise AntibodyError(
                        f"{path}, line {number}, is not a list entry ({error}). Fix or delete it."
                    ) from None
