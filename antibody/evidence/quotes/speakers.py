"""Whose words a sentence says that a quotation is."""

import re

# Any sign that the words were said, and are not in quotation marks for emphasis.
SPEECH = re.compile(
    r"\b(?:sa(?:id|ys)|stat(?:e[sd]|ing)|wr(?:ote|ites|iting)|h(?:eld|olds|olding)|read[s]?"
    r"|provid(?:e[sd]|ing)|explain\w*|not(?:e[sd]|ing)|observ\w+|conclud\w+|declar\w+|reason\w+"
    r"|emphasi[sz]\w+|rul(?:ed|ing)|add(?:s|ed|ing)|puts? it|words|quot\w+|according|per|under"
    r"|recogni[sz]e[sd]|describe[sd]|characteri[sz]e[sd]|announce[sd]|warn(?:s|ed)|teaches"
    r"|requires|specifies|promises|guarantees|clear)\b|:",
    re.IGNORECASE,
)
# The author of the source that was last named.
SAME_SPEAKER = re.compile(
    r"\b(?:(?:[Tt]he|[Tt]hat|[Tt]his) (?:(?:Supreme )?Court|court|opinion|majority|plurality"
    r"|dissent|concurrence|decision|case|document|policy)|Justices?|Judge|It)\b"
)
SUPREME_COURT = re.compile(r"\bSupreme Court\b")

_PEOPLE = (
    "client|plaintiff|defendant|officer|detective|deputy|witness|employee|employer|supervisor"
    "|manager|tenant|landlord|customer|suspect|victim|complaint|affidavit|report|email|letter"
    "|mr|mrs|ms|dr"
)
_REPORTS = (
    "said|says|told|tells|testifie[sd]|testimony|allege[sd]|allegation|claim(?:s|ed)|wrote|asked"
    "|replied|shouted|admitted|state[sd]|statement|remark(?:ed)?|comment|reported"
)
_SOMEONE_ELSE = re.compile(
    rf"\b(?i:{_PEOPLE})s?\b(?:\.? [A-Z][\w-]+){{0,2}}"
    rf"(?:(?:['’]s)?,? (?:(?:\w+ly|then|also|later|own) )?(?:{_REPORTS})\b|['’]s [\"“]\Z)"
)
_COURT = re.compile(r"\b(?:[Cc]ourt|Justice|majority|dissent|opinion)\b")


def is_someone_elses(lead: str) -> bool:
    """Whether the last speaker before a quotation is a person or a paper in the matter at hand."""
    ends = [each.end() for each in _SOMEONE_ELSE.finditer(lead)]
    # Sources are masked with #, and one that comes later may be the speaker.
    return (
        bool(ends)
        and "#" not in re.sub(r"[\"“]#+", "", lead[ends[-1] :])
        and (not _COURT.search(lead, ends[-1]))
    )
