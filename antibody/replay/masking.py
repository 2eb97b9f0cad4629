"""Taking contact details and secrets out of text that is about to be committed."""

import re
from collections import Counter

_KEYS = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)",
    r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    r"\b(?:[spr]k|xox[a-z]|gh[pousr]|github_pat|glpat|hf|npm|whsec|gsk|xai)[-_][\w-]{16,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\bAIza[\w-]{30,}",
    r"(?<=[Bb]earer )(?=[\w.~+/=-]*\d)[\w.~+/=-]{12,}",
    # Long, with letters of both cases and digits: no word looks like that.
    r"(?<![\w/-])(?=[\w-]*\d)(?=[\w-]*[a-z])(?=[\w-]*[A-Z])[\w-]{32,}",
)
# Each pattern's last group, or else its whole match, is what gets masked.
_KINDS = (
    ("key", re.compile("|".join(_KEYS))),
    ("key", re.compile(r"://[^\s/:@]{1,200}:([^\s/@]{1,200})@")),
    (
        "key",
        re.compile(
            r"(?i)(?:api[_ -]?key|access[_ -]?key|secret|token|passw(?:or)?d)\\?[\"']?"
            r"(?:\s?[:=]\s?|\sis\s(?=\S*\d))\\?[\"']?(?!\[key-)([^\s\"'\\,;&]{6,})"
        ),
    ),
    ("email", re.compile(r"(?<![\w.+-])[\w.+-]{1,64}(?:@|%40)[\w-]{1,63}(?:\.[\w-]{1,63})+")),
    ("account", re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?\d{1,3})?\b")),
    ("card", re.compile(r"(?<![\w+-])(?:\d{13,19}|\d{4}(?:[ .\u00a0-]\d{3,6}){2,4})(?![\w-])")),
    (
        "phone",
        re.compile(
            r"(?<![\w#.,/-])(?:\+\d|\(\d{2,5}\)|0\d(?![./-]\d\d[./-]\d{4}))"
            r"(?:[ \u00a0./()-]{0,2}\d){6,13}(?!\w)"
            r"|(?<![\w#.,/-])(?:1[ .-]?)?(?:\d{3}[ .-]?\d{3}[ .-]?|\d{3}-)\d{4}(?![\w-])"
        ),
    ),
)
_FEWEST_CARD_DIGITS = 13
_ESCAPED_SPACE = re.compile(r"(\\[nrt])")


class Masker:
    """One value gets one placeholder throughout, so that the conversation still makes sense."""

    def __init__(self) -> None:
        self._placeholders: dict[tuple[str, str], str] = {}
        self.counts: Counter[str] = Counter()

    def mask(self, text: str) -> str:
        text = self._mask(text, *_KINDS[0])  # A private key runs over many lines.
        # In a tool's JSON, the n of a written \n would join the word that follows it.
        pieces = _ESCAPED_SPACE.split(text)
        for kind, pattern in _KINDS:
            pieces = [self._mask(piece, kind, pattern) for piece in pieces]
        return "".join(pieces)

    def _mask(self, text: str, kind: str, pattern: re.Pattern[str]) -> str:
        def replace(match: re.Match[str]) -> str:
            start, end = match.span(match.lastindex or 0)
            value = text[start:end]
            if kind == "card" and sum(map(str.isdigit, value)) < _FEWEST_CARD_DIGITS:
                return match[0]
            if (kind, value) not in self._placeholders:
                self.counts[kind] += 1
                self._placeholders[kind, value] = f"[{kind}-{self.counts[kind]}]"
            placeholder = self._placeholders[kind, value]
            return text[match.start() : start] + placeholder + text[end : match.end()]

        return pattern.sub(replace, text)
