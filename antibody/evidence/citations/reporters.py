"""The reporters of reporters-db, found by any spelling: "U. S.", "u.s." and "US" are one."""

import re
from functools import cache, lru_cache
from types import ModuleType

from antibody.core.errors import missing_extra

UNITED_STATES = "U.S."
SUPREME_COURT = (UNITED_STATES, "S. Ct.", "L. Ed.", "L. Ed. 2d", "U.S.L.W.", "U.S. LEXIS")
# The first 107 volumes of U.S. are also cited by their editor: (volumes before his, his volumes).
NOMINATIVE = {
    "Dall.": (0, 4),
    "Cranch": (4, 9),
    "Wheat.": (13, 12),
    "Pet.": (25, 16),
    "How.": (41, 24),
    "Black": (65, 2),
    "Wall.": (67, 23),
    "Otto": (90, 17),
}

_SERIES = re.compile(r"\d(?:d|st|th)$")


def database() -> ModuleType:
    try:
        import reporters_db
    except ImportError:
        raise missing_extra("legal", "Checking case citations") from None
    module: ModuleType = reporters_db
    return module


def squashed(spelling: str) -> str:
    return re.sub(r"[^a-z0-9]|(?<=[23])[nr](?=d)", "", spelling.lower())


@lru_cache(maxsize=4096)
def find_reporter(spelling: str) -> str | None:
    """The reporter's usual abbreviation."""
    return _reporters().get(squashed(spelling))


def family(reporter: str) -> str:
    """The same for every series of a reporter: F., F.2d and F.3d."""
    return _SERIES.sub("", squashed(reporter))


def is_invented_series(spelling: str) -> bool:
    """Such as "F.6th"."""
    return bool(_SERIES.search(squashed(spelling))) and family(spelling) in _reporters()


def is_other_publication(spelling: str) -> bool:
    """A code, a register or a journal."""
    return squashed(spelling) in _other_publications()


@cache
def _reporters() -> dict[str, str]:
    """Where two spellings differ only in punctuation, the later one here wins."""
    variations = {spelling: names[0] for spelling, names in database().VARIATIONS_ONLY.items()}
    table = {squashed(spelling): name for spelling, name in variations.items()}
    table |= {squashed(name): name for name in (*database().EDITIONS, *SUPREME_COURT, *NOMINATIVE)}
    return {key: table[squashed(name)] for key, name in table.items()}


@cache
def _other_publications() -> frozenset[str]:
    names = ["U.S.C.A.", "U.S.C.S.", "U.S. Code", "Am. Jur. 2d", "C.J.S."]
    for table in (database().LAWS, database().JOURNALS):
        for name, group in table.items():
            names += [name, *(spelling for each in group for spelling in each["variations"])]
    return frozenset(map(squashed, names))


@cache
def unusual_spellings() -> frozenset[str]:
    """Reporters that are also cited in a form other than volume, reporter, page."""
    return frozenset(
        spelling
        for group in database().REPORTERS.values()
        for publication in group
        for name, edition in publication["editions"].items()
        if any(
            not each.startswith(("$full_cite$", "$volume")) or "-$" in each
            for each in (f"{regex}$" for regex in edition.get("regexes", ()))
        )
        and name not in (*SUPREME_COURT, *NOMINATIVE)
        for spelling in (name, *(v for v, of in publication["variations"].items() if of == name))
    )
