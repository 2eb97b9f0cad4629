"""Short names and "id.", which only the words around them mark as cases."""

import re
from collections.abc import Iterator

from antibody.evidence.citations.captions import Reading, is_abbreviation
from antibody.evidence.citations.mentions import PIN, Mention, could_name_a_case
from antibody.evidence.citations.parties import parties
from antibody.evidence.citations.plain import Plain
from antibody.evidence.citations.vocabulary import LEADS, PROSE, bare

_CAPITALISED = re.compile(r"(?<![\w'.-])(?:[a-z]{1,2}-?)?[A-ZÀ-Þ][\w'&-]*\.?")
_ID = re.compile(r"(?<![\w.])(?:[Ii]d\.|[Ii]bid\.|Id(?=,? at ))")
_SIGNAL = re.compile(
    r"\b(?:[Ii]n|[Uu]nder|[Ss]ee(?: also|, e\.g\.,)?|[Cc]f\.|[Aa]ccord|[Cc]iting|[Qq]uoting|[Pp]er"
    r"|[Ff]ollowing|[Aa]pplying|(?:[Uu]n)?[Ll]ike|overruled|(?:rel\w+|based) on|[Aa]ccording to) $"
)
_VERBS = "held|holds|ruled|decided|establishe[sd]|stands for|overruled|teaches|controls|governs"
_RULED = re.compile(
    r"(?: (?:\w+ly|also|itself|thus|then|further))? (?:(?:held|holds|ruled) that\b(?! (?:\w+ )?(?:job|post|position|office|title|role|belief|view|opinion)\b)|stands for the)"
    r"|, (?:\w+, |for \w+, )?(?:the (?:[\w.]+ ){0,2}(?:[Cc]ourt|Circuit)|this Court|we) (?:\w+ )?"
    r"(?:held|ruled|found|concluded|decided|recognized|reasoned|explained|established)\b"
)
_REFERRED_TO = re.compile(
    r" (?:[Cc]ourt|decision|ruling|majority|plurality|dissent|opinion|case)\b|'s holding"
)
_USED = re.compile(
    rf"(?: \w+ly| also| does not| did not)? (?:{_VERBS}|require[sd]?|applie[sd]|found|concluded|said|says"
    r"|state[sd]|recognized|explained|extended|confirm(?:s|ed)|supports|involved|reasoned|guarantee[sd])\b"
    r"|, supra\b|,? at \d| \(\d{4}\)"
)
_PERSON = re.compile(
    r"\b(?:Mr|Mrs|Ms|Dr|Prof|Officer|Detective|Judge|Justice|[Cc]lient|named|called|[Pp]laintiff|[Dd]efendant"
    r"|[Pp]etitioner|[Rr]espondent|[Aa]ppellant|[Aa]ppellee|witness|employee|tenant)[.,:]? (?:is )?((?:[A-Z][\w'-]+ ?){1,3})"
)
_YEAR = re.compile(r" \((1[6-9]\d\d|20\d\d)\)")
_MOST_WORDS = 5


def short_names(plain: Plain, taken: set[int]) -> Iterator[Mention]:
    """Candidates. One that is `tentative` counts only if the text or a list has such a case."""
    text = plain.text
    people = {word for match in _PERSON.finditer(text) for word in match[1].split()}
    for start, end in _capitalised_runs(plain, taken):
        name = text[start:end]
        before, after = text[max(0, start - 24) : start], text[end : end + 80]
        italic = (
            plain.is_italic(start, end)
            and not plain.is_italic(max(0, start - 30), end)
            and not plain.is_italic(start, end + 12)
        ) or (
            start in plain.emphasis_edges
            and end in plain.emphasis_edges
            and plain.is_italic(start, end)
        )
        signal, ruled = _SIGNAL.search(before), _RULED.match(after)
        if ruled and after[0] == ",":
            ruled = ruled if before.lower().endswith("in ") else None
        elif not italic and (
            before.lower().endswith("the ") or not people.isdisjoint(name.split())
        ):
            ruled = None  # "the Board held that", "our client Gideon held that"
        referred_to = _REFERRED_TO.match(after) and (
            after[0] == "'" or before.lower().endswith("the ")
        )
        hinted = signal or ruled or referred_to or _USED.match(after)
        is_person = not italic and not ruled and not people.isdisjoint(name.split())
        if not (italic or hinted) or is_person or not could_name_a_case(name):
            continue
        party = parties(name)[0]
        mention = Mention(start, end, "short_name", [Reading(start, end, name)], italic=italic)
        is_place_or_body = not party.specific or name.isupper()
        mention.cued = not is_place_or_body and bool(
            ruled or italic or (referred_to and after[1:6].lower() == "court")
        )
        mention.tentative = not (mention.cued and (ruled or (italic and hinted)))
        if is_place_or_body and not italic and not ruled:
            continue
        if year := _YEAR.match(after):
            mention.year, mention.end = int(year[1]), end + year.end()
        _read_pin(text, mention, end + len(", supra") if after.startswith(", supra") else end)
        yield mention


def ids(text: str) -> Iterator[Mention]:
    for match in _ID.finditer(text):
        mention = Mention(match.start(), match.end(), "id", tentative=True)
        _read_pin(text, mention, match.end())
        yield mention


def _read_pin(text: str, mention: Mention, position: int) -> None:
    pin = PIN.match(text, position)
    if pin and "at" in pin[0]:
        position = pin.end()
        if pin["page"]:
            mention.pins.append((None, int(pin["page"])))
    mention.end = max(mention.end, position)


def _capitalised_runs(plain: Plain, taken: set[int]) -> Iterator[tuple[int, int]]:
    run: list[tuple[int, int]] = []
    for match in _CAPITALISED.finditer(plain.text):
        word, (start, end) = match[0], match.span()
        if word.endswith(".") and not is_abbreviation(word):
            end -= 1
        end -= 2 * plain.text.endswith("'s", start, end)
        edged = start in plain.emphasis_edges or (run and run[-1][1] in plain.emphasis_edges)
        outside = (
            start in taken
            or bare(word) in LEADS
            or (word == "Court" and len(run) == 1 and bare(plain.text[slice(*run[0])]) not in PROSE)
        )
        if run and (outside or edged or plain.text[run[-1][1] : start] not in (" ", " & ")):
            if len(run) <= _MOST_WORDS:
                yield run[0][0], run[-1][1]
            run = []
        if not outside:
            run.append((start, end))
    if 0 < len(run) <= _MOST_WORDS:
        yield run[0][0], run[-1][1]
