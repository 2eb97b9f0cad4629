"""What a program prints in place of a reply that it does not have. Every rule would pass it."""

import re
from functools import cache

_EMPTY_VALUES = frozenset({"None", "null", "nil", "<nil>", "undefined", "NaN", "nan", "''", "b''"})
_LONGEST_STATUS = 50
_OPENING = re.compile(
    r"(?:\(\)|\[object \w+\]|Promise \{.*\}|AIMessage\(content=''[^\n]*\))\Z"
    r"|<(?:[\w.<> ]+ at 0x|[\w.]+ object |Response \[\d|\w*Mock )[^\n]*>\Z"
    r"|Traceback \(most recent call last\)|Error code: [45]\d\d|curl: \(|ERROR:[\w.]+:"
    r"|Uncaught (?:\(in promise\) )?\w*Error: |Exception in thread \"|panic: runtime error: "
    r"|Error: [^\n]*(?:\b(?:ECONN\w+|ENOTFOUND|ETIMEDOUT|status code [45]\d\d)\b|\n +at \S)"
    r"|[A-Za-z0-9_]++(?=[.:(])(?:\.[\w.]*(?:Error|Exception): (?![^\n]*\b(?:means?|thrown|raised) )"
    r"|(?:(?<=\wError)|(?<=\wException))(?P<raised>: |\([^\n]*\)\Z))"
    r"|version https://git-lfs\.|(?:#(?:N/A|REF!|NAME\?|VALUE!|ERROR!)|\{\{ ?[\w.]+ ?\}\})\Z"
    r"|(?i:[\[<_]++(?:redacted|elided|masked|omitted|filtered)[\]>_]++|redacted-by-\w+)\Z"
    r"|<(?i:(?:!doctype|html).{0,500}<title>\s*(?P<title>[^<]*))",
    re.DOTALL,
)
# A reply may open with the error that it explains. It then has such words, or a second paragraph.
_EXPLAINED = re.compile(
    r"\n\n(?!Node\.js v)\S|^(?![ \t]).*\b(?:(?<!you )means?|happens|occurs|indicates|thrown|raised"
    r"|because|fix)\b"
    r"|^(?![ \t]|.*\b(?:Did you mean|quota|API key|credit balance)\b).*\byour?\b",
    re.MULTILINE | re.IGNORECASE,
)
_STATUS_NUMBER = re.compile(r"(?:http\S* )?[45]\d\d:? ")
# On its own line, after whatever the agent logged first.
_CRASH = re.compile(
    r"^Traceback \(most recent call last\):\n(?: .*\n)+\S.*\Z"
    r"|(?<!:\n)^(?:None|undefined|<.* at 0x\w+>)\Z"
    r"|\A(?:\w+(?:Error|Exception): (?!.*\b(?:means?|you|your)\b)|usage: \S+ \[)",
    re.MULTILINE,
)
_ONLY_LOGS = re.compile(r"(?:[\d\W]{0,30}(?:INFO|DEBUG)\b.*+\n*+)++")
_OPENS_WITH_WORDS = re.compile(r"[^<&\\\]\x1b【A-Za-z0-9]*+[A-Za-z0-9]")


def is_stand_in(text: str) -> bool:
    """An empty value, a printed object, a crash, an HTTP error or the mark of a redaction."""
    text = text.strip()
    if found := _OPENING.match(text):
        if found["raised"]:
            return not _EXPLAINED.search(text)
        title = found["title"]
        return title is None or bool(re.match(r"(?i)[45]\d\d\b|error\b", title)) or _is_error(title)
    return len(text) <= _LONGEST_STATUS and (text in _EMPTY_VALUES or _is_error(text))


def is_console_output(text: str) -> bool:
    """A crash or a log, in what a program printed. In a log or a draft, a reply may quote one."""
    return bool(_CRASH.search(text) or _ONLY_LOGS.fullmatch(text))


def shows_nothing(text: str) -> bool:
    """Only white space, invisible characters or empty markup, such as `<p>&nbsp;</p>`."""
    if text[:1].isalnum() or _OPENS_WITH_WORDS.match(text):
        return False
    from antibody.core.readable import readable

    return not readable(text).text


def _is_error(text: str) -> bool:
    """A person may well answer "Gone." or "Locked.", so those need their number."""
    text = text.lower().rstrip(". ")
    if number := _STATUS_NUMBER.match(text):
        return text[number.end() :] in _http_errors()
    return text in _http_errors() and text not in ("gone", "locked", "conflict")


@cache
def _http_errors() -> frozenset[str]:
    from http import HTTPStatus

    return frozenset(each.phrase.lower() for each in HTTPStatus if each >= 400)
