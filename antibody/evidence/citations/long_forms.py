"""Whole names and cites, joined where they belong together."""

import re

from antibody.evidence.citations.captions import Caption, find_captions
from antibody.evidence.citations.cites import WrittenCite, find_cites
from antibody.evidence.citations.mentions import Mention, Reading, could_name_a_case
from antibody.evidence.citations.name_bounds import name_starts
from antibody.evidence.citations.plain import Plain
from antibody.evidence.citations.tails import Cites, read_after_name, read_cites
from antibody.evidence.citations.unusual import unusual_cites

_YEAR_BEFORE = re.compile(
    r"\b(1[6-9]\d\d|20\d\d) (?:Supreme Court )?(?:case|decision|ruling|opinion),? (?:in |of )?$"
)
_ORDER_BEFORE_NAME = re.compile(r"(?:(?:granted|denied)(?: sub nom\.)?,?|certiorari\.) $")
_HISTORY_BEFORE_CITE = re.compile(
    r"\b(?:cert\.?|certiorari|aff ?'[dg]|rev'[dg]|affirmed|reversed|vacated|overruled|abrogated"
    r"|reh'g|modified|appeal dis\w+|review (?:granted|denied))\b[a-z .,']{0,40}$"
)
_CUE_BEFORE = re.compile(r"\b(?:[Ii]n|[Ss]ee|also|[Uu]nder|Cf\.|citing|case(?: of| is|,)) $")
_CUE_AFTER = re.compile(
    r"[,:]? (?:(?:where|in which) )?(?:held|holds|ruled|established|overruled|the [Cc]ourt)\b"
)
# Only a party is called so: "State vs. Okafor", "Okafor vs. Brightline, Inc."
_LITIGANTS = re.compile(
    r"^(?:State|People|Commonwealth) v\. (?!Federal|Local|National)\w+$"
    r"|\w,? (?:Inc|Corp|Co|Ltd)\b(?<![SC] Corp)(?!-)"
)
_CIRCUITS = {"First": "1st", "Second": "2d", "Third": "3d"} | {
    name: f"{number}th"
    for number, name in enumerate(
        ("Fourth", "Fifth", "Sixth", "Seventh", "Eighth", "Ninth", "Tenth", "Eleventh"), 4
    )
}
_CIRCUIT = rf"({'|'.join(_CIRCUITS)}) Circuit"
_CIRCUIT_BEFORE = re.compile(rf"{_CIRCUIT}(?:'s (?:decision|opinion|holding)| held| ruled) in $")
_CIRCUIT_AFTER = re.compile(rf", the {_CIRCUIT} (?:held|ruled)\b")
_GAP_AFTER_NAME = re.compile(r"(?:, supra)?(?:,\"? ?| \(| )$")


def cited_mentions(plain: Plain) -> list[Mention]:
    usual = list(find_cites(plain.text))
    written = [*usual, *unusual_cites(plain.text, [each for each in usual if each.known])]
    cites = {each.start: each for each in sorted(written, key=lambda each: each.known)}
    mentions = [_named(plain, caption, cites) for caption in find_captions(plain, cites)]
    taken = {at for each in mentions if each.cites for at in range(each.start, each.end)}
    for start in sorted(cites):
        if start not in taken and (mention := _unnamed(plain, cites[start], cites, taken)):
            mentions.append(mention)
            taken.update(range(mention.start, mention.end))
    return sorted(mentions, key=lambda each: each.start)


def _named(plain: Plain, caption: Caption, cites: Cites) -> Mention:
    text, likeliest = plain.text, caption.readings[0]
    mention = Mention(likeliest.start, likeliest.end, "name", caption.readings)
    mention.italic = plain.is_italic(likeliest.start, likeliest.end - 1)
    if caption.cite_start is None:
        read_after_name(text, mention, cites)
    else:
        read_cites(text, mention, cites[caption.cite_start], cites)
    before = text[max(0, mention.start - 50) : mention.start]
    if not mention.year and (year := _YEAR_BEFORE.search(before)):
        mention.year = int(year[1])
    mention.history |= bool(_ORDER_BEFORE_NAME.search(before))
    circuit = _CIRCUIT_BEFORE.search(before) or (
        before.endswith("In ") and _CIRCUIT_AFTER.match(text, mention.end)
    )
    if circuit and not (mention.cites or mention.court):
        mention.court = f"{_CIRCUITS[circuit[1]]} Cir."
    cued = (
        _CUE_BEFORE.search(before)
        or _CUE_AFTER.match(text, mention.end)
        or any(map(_LITIGANTS.search, mention.names))
    )
    stated = mention.cites or mention.year or mention.docket or mention.italic
    mention.tentative = caption.tentative and not (stated or (cued and not caption.may_be_initial))
    return mention


def _unnamed(plain: Plain, first: WrittenCite, cites: Cites, taken: set[int]) -> Mention | None:
    """A cite that follows no whole name. It may follow a short one."""
    text = plain.text
    mention = Mention(first.start, first.end, "full")
    read_cites(text, mention, first, cites)
    before = text[max(0, first.start - 60) : first.start]
    mention.history |= bool(_HISTORY_BEFORE_CITE.search(before))
    if gap := _GAP_AFTER_NAME.search(before):
        end = first.start - len(gap[0])
        italic = plain.is_italic(end - 2, end - 1)
        starts = name_starts(plain, end) if "," in gap[0] or italic else []
        readings = [Reading(start, end, text[start:end]) for start in starts if start not in taken]
        mention.readings = [each for each in readings if could_name_a_case(each.name)]
        if mention.readings:
            mention.start, mention.italic = mention.readings[0].start, italic
    supported = (first.known and (mention.year or mention.italic)) or "Cir" in mention.court
    is_placeholder = mention.form == "full" and not mention.readings and first.cites[0].page is None
    return mention if (first.certain or supported) and not is_placeholder else None
