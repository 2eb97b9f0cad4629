"""Every log format, in the order in which each is offered a record."""

from antibody.core.errors import AntibodyError, not_one_of
from antibody.importers.base import Format
from antibody.importers.dialects import DIALECTS
from antibody.importers.formats import chat, flat, rows

FORMATS: tuple[Format, ...] = (
    rows.FORMAT,
    chat.FORMAT,
    flat.FORMAT,
)
FORMAT_NAMES = tuple(sorted({*DIALECTS, *(each.name for each in FORMATS)}))


def formats_named(name: str | None) -> tuple[Format, ...]:
    if name is None:
        return FORMATS
    if name not in FORMAT_NAMES:
        raise AntibodyError(f"--format: {not_one_of(name, FORMAT_NAMES)}")
    if name in DIALECTS or name == chat.FORMAT.name:
        return (rows.FORMAT, chat.FORMAT)  # A file that is a bare list arrives a message at a time.
    return tuple(each for each in FORMATS if each.name == name)
