"""How prose refers to a source, as far as its shape alone can tell."""

import re

_PARTY = r"[A-Z][\w'’&-]{0,40}+\.?"
# The groups are the words that stand next to the "v.", or after "In re".
CASE_NAME = re.compile(
    rf"\b(?:{_PARTY},? ){{0,4}}?(?P<nub>({_PARTY})[*_]? (?:v|vs)\.? [*_]?({_PARTY})"
    rf"|(?:In re|Ex parte|Matter of) ({_PARTY}))(?:(?<!\.) {_PARTY}){{0,4}}"
)
REPORTED = re.compile(
    r"\b\d{1,4} (?:[A-Z][A-Za-z']{0,12}\. ?|[A-Z]{2,4} ){1,4}(?:\d(?:d|th) )?§?\s?\d{1,9}\b"
)
# A kind of document, with up to four words that say which: "our Refund Policy".
NAMED_DOCUMENT = re.compile(
    r"""\b(?i:the|our|your|its|their)\ [*_]{0,2}
        (?P<which>(?:(?!(?i:the|our|your|of|in|to|and|that|this|a)\ )[\w'’&-]{1,30}+\ ){0,4}?)
        (?P<kind>(?i:handbook|policy|policies|manual|guide|guidelines|agreement|contract|terms
          |faq|article|documentation|docs|help\ cent(?:er|re)|statute|regulation)|Act|Code)\b""",
    re.VERBOSE,
)
# A statute, a rule or a paper in the record, where a citation would stand.
OTHER_CITATION = re.compile(
    r"(?:\b\d{1,4} )?(?:\b[A-Z][A-Za-z]{0,12}+\.?+ ?+){0,6}+§§? ?\d[\w.()–-]*"
    r"|\b\d{1,4} (?:Stat\.|Fed\. Reg\.|CFR|C\. ?F\. ?R\.) \d+"
    r"|\b(?:App\.|Tr\.|Pet\.|(?:Reply )?Brief|Record|Rule|Fed\. R\w*\.|U\. ?S\. Const\.|Art\.)"
    r"(?: [A-Za-z.]{1,12}){0,6},? (?:\d+\w?|[IVX]+)\b"
)
