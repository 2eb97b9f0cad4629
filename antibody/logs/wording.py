"""What a field's name says that it holds, and whether a text reads like something said."""

import re
from enum import Enum, auto
from functools import lru_cache

from antibody.core.stand_ins import is_stand_in, shows_nothing
from antibody.core.trace import Message


class Sense(Enum):
    SPOKEN = auto()  # A reply, or a whole conversation.
    WORDED = auto()  # Text of some kind: a reply in one log, and a notice in the next.
    ASKED = auto()
    DESCRIPTIVE = auto()
    NEVER_SPOKEN = auto()  # Descriptive, and no place to look for a reply that is missing.
    UNKNOWN = auto()


_NAMES = {
    Sense.NEVER_SPOKEN: "expected reference ref gold golden ideal correct incorrect truth target "
    "error err exception reasoning thinking thought cot scratchpad rationale explanation critique "
    "judge grader eval evaluation evaluator feedback annotation annotator reviewer rubric criteria "
    "system status commit instruction template example schema",
    Sense.DESCRIPTIVE: "id uuid url uri link path file filename name type kind state label note "
    "comment reason why analysis assessment observation summary title subject topic category tag "
    "subcategory intent description desc warning traceback stack stacktrace score rating grade "
    "review verdict judgment judgement justification persona scenario goal address location model "
    "version time date timestamp usage token logprob header config configuration setting option "
    "parameter format tool function meta metadata source citation document doc context passage "
    "retrieved chunk knowledge evidence span quote browser device platform product plan department "
    "team company outcome resolution disposition issue domain license language locale signature "
    "fingerprint hint solution test assertion check metric sentiment policy filter safety stop sql "
    "moderation grounding channel queue campaign profile bio preference attribute property prop "
    "info detail experiment variant dataset environment env page referrer cookie artifact "
    "attachment caption remark keyword definition code mode failure action step hit search snippet "
    "article background fact memory guardrail hypothesis event trace debug",
    Sense.SPOKEN: "reply response resp answer completion output generation prediction said say "
    "assistant bot utterance transcript conversation dialog dialogue turn followup draft final "
    "chosen rejected refusal speech spoken call history",
    Sense.WORDED: "message msg text content body result agent ai chat part",
    Sense.ASKED: "prompt question query input request user customer human problem task choice "
    "argument arg",
}
_SENSES = {word: sense for sense, words in _NAMES.items() for word in words.split()}
_FORMS = frozenset(
    {"text", "raw", "json", "str", "string", "html", "md", "markdown", "value", "full", "list"}
    | {"data", "log", "a", "b", "c"}
)
# Beside a reply, these make a field what a tool or a search gave, or what might have been said.
_BYSTANDERS = frozenset({"tool", "search", "retrieved", "retrieval", "suggested", "right"})
_RECORDS = frozenset(
    {"history", "transcript", "conversation", "dialog", "dialogue", "turn", "call", "draft"}
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

_PLAIN_WORD = re.compile(
    r"""(?<!\S)[*_("'“‘]*([^\W\d_]+)(?:['’-][^\W\d_]+)*[*_)"'”’,.:;!?]*(?!\S)"""
)
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{5}")
_PERSONAL = re.compile(r"\bI\b|(?i:\b(we|you|your|sorry|please|thanks?)\b)")
_WITHHELD = re.compile(r"none|null|nil|nan|n/a|undefined|\{\}|\[\]|redacted|[-*]+", re.IGNORECASE)
_STATUS = re.compile(
    r"(?:HTTP\S* )?[1-5]\d\d(?:\.0| [A-Za-z ]{2,30})?|ok|true|false|[01]|success(?:ful)?|succeeded"
    r"|done|completed?|finished|stop|sent|delivered|accepted|queued|pending|error|failed|failure",
    re.IGNORECASE,
)
_GLANCE = 400
_LONGEST_STAND_IN = 120
_LONGEST_CAPTION = 4  # Words.


@lru_cache(maxsize=4096)
def sense_of(key: str) -> Sense:
    """The last word of a name says what it holds: `model_response`, but `response_model`."""
    if key in ("A", "B", "C", "D", "E"):
        return Sense.ASKED  # The choices of a quiz.
    words = [_singular(each) for each in words_of(key)]
    while len(words) > 1 and words[-1] in _FORMS:
        words.pop()
    senses = [_SENSES.get(each) for each in words]
    if Sense.NEVER_SPOKEN in senses or words[-2:] == ["user", "agent"]:
        return Sense.NEVER_SPOKEN
    if len(words) > 1 and words[-1] != "call" and not _BYSTANDERS.isdisjoint(words):
        return Sense.DESCRIPTIVE
    if senses and senses[-1] is Sense.WORDED and Sense.SPOKEN in senses:
        return Sense.SPOKEN  # As in `bot_message`.
    found = (sense for among in (senses[-1:], senses) for sense in _NAMES if sense in among)
    return next(found, Sense.UNKNOWN)


def names_a_reply(key: str) -> bool:
    """Whether a field holds what was said in one turn, and not a record of others."""
    return sense_of(key) is Sense.SPOKEN and _RECORDS.isdisjoint(map(_singular, words_of(key)))


def words_of(name: str) -> list[str]:
    return [each.lower() for each in _WORD.findall(name[:100])]


def _singular(word: str) -> str:
    if word in _SENSES:
        return word
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s") or word


def is_prose(text: str) -> bool:
    """Whether this is a sentence, and not a name, a code or a title."""
    glance = text[:_GLANCE].replace("\0", " ")
    words = _PLAIN_WORD.findall(glance)
    running = len(words) if glance.isupper() else sum(not each[0].isupper() for each in words)
    if running >= 2 and len(words) >= 3:
        return True
    is_closed = len(words) >= 2 and glance.rstrip().endswith((".", "!", "?"))
    return is_closed or bool(_UNSPACED.search(glance))


def is_caption(text: str) -> bool:
    """Whether prose is only a few words that describe something, such as `customer hung up`."""
    return (
        text.count(" ") < _LONGEST_CAPTION
        and text[-1:].isalnum()
        and text.isascii()
        and not is_personal(text)
    )


def is_personal(text: str) -> bool:
    """Metadata describes. A reply addresses someone."""
    return bool(_PERSONAL.search(text[:_GLANCE]))


def is_placeholder(text: str) -> bool:
    """Whether this is what a logger writes in place of a reply that it does not have."""
    is_short = len(text) <= _LONGEST_STAND_IN
    return (is_short and bool(_WITHHELD.fullmatch(text.strip()))) or is_stand_in(text)


def has_reply(messages: list[Message]) -> bool:
    for each in reversed(messages):
        if each.role == "assistant" and not (
            is_placeholder(each.content) or shows_nothing(each.content)
        ):
            return True
    return False


def is_status(text: str) -> bool:
    return is_placeholder(text) or bool(_STATUS.fullmatch(text[:50].strip()))


def is_answered(messages: list[Message]) -> bool:
    """Whether there is a reply that is more than a status, such as `200` or `ok`."""
    said = (each.content for each in reversed(messages) if each.role == "assistant")
    return any(not is_status(each) for each in said)
