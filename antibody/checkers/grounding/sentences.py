"""A reply's sentences, and the part of each that asserts something."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from antibody.core.readable import readable

_ENDS = ".!?。！？؟।"
_SENTENCE = re.compile(
    rf"[$€£]?\w(?:[^{_ENDS}\n]++|[.!?]++(?=\w)"
    r"|(?:(?<=\b[A-Z])|(?<=\b(?:Dr|Mr|Ms|St|vs))|(?<=\b[ei]\.[ge]))\.)*+"
    rf"[{_ENDS}]*+"
)
_CLAUSE_BREAK = re.compile(r";|, (?:and|so|however|although|though)\b| but ")

_NOT_PROSE = re.compile(
    r"\A\s*+<think>(?s:.*?)</think>"
    r'|"\w++":'  # A key of JSON.
    # Indented code.
    r"|\n\r?\n(?:(?: {4}|\t)[ \t]*+(?![-*+•]|\d+[.)])[^\n]*+(?<![.!:])(?<![.!:]\r)(?:\n|\Z))++"
    r"|^(?:\w+ )?(?:regards|wishes|sincerely|cheers|best),\s*+(?:[^\n.]{1,40}+(?:\n|\Z)){1,3}",
    re.MULTILINE | re.IGNORECASE,
)
# A heading, a line in bold that is no sentence, or a table's head.
_LABEL = re.compile(
    r"^(?:#{1,6} .*+|\*\*[^*.!\n]++\*\*[: \r]*+$|.*+(?=\n[ :]*+(?:\|[ :]*+)?-++[ :]*+\|))",
    re.MULTILINE,
)

_QUESTION = re.compile(
    r"(?:[?？؟]|[すんた]か)\W*$|^(?:could|would|can|do|did|have) you\b"
    r"|\b(?:please|kindly) (?:share|provide|confirm|tell|give|describe|explain|specify|clarify)\b"
    r"|^(?:please |kindly |just )?(?:give|send|show|walk|talk) (?:me|over)\b"
    r"|^here(?:'s| is| are)\b.*:$",
    re.IGNORECASE,
)
# A greeting or an apology may open a sentence that goes on to claim something.
_COURTESY = re.compile(
    r"(?:^(?:hi|hello|hey|dear|greetings|welcome|good (?:morning|afternoon|evening|luck)"
    r"|have an? (?:\w+ )+(?:day|evening|weekend|trip)|(?:best|kind|warm) (?:regards|wishes)|bye"
    r"|stay safe|take care|wishing you|enjoy the rest"
    r"|hola|buen[oa]s|bonjour|hallo|guten|olá|ciao|buongiorno)"
    r"|\b(?:thank you|thanks(?! to)|sorry|apolog\w+|you(?:'re| are) (?:very |most )?welcome"
    r"|(?:gracias|merci|danke?|obrigad[oa]|grazie)(?! a)|lo siento|désolée?|спасибо))\b[^,;:]*+"
    r"|[^,，、]{0,20}(?:您好|你好|谢谢|感谢|抱歉|ありがとう|申し訳)[^,，、]*+",
    re.IGNORECASE,
)
_PERSON = (
    r"(?:someone|somebody|human|person|colleague|co-?worker|teammate|team|staff|support|agent"
    r"|representative|supervisor|manager|specialist|expert|professional|advis[eo]r|provider"
    r"|manufacturer|doctor|physician|pharmacist|vet|lawyer|attorney|solicitor|accountant)s?"
)
_PROOF = (
    r"(?:screenshot|photo(?:graph)?|picture|image|video|recording|copy|log|trace|message|email"
    r"|receipt|detail|number)s?"
)
# Only these words go, since where, when or how to do it is a claim, as any instruction is.
_REQUEST = re.compile(
    # Handing over.
    r"\b(?:ask|contact|(?:speak|talk|check|reach|get in touch)(?:ing)?(?: out)? (?:to|with)"
    rf"|(?:connect|transfer|refer)(?:r?ing)? you)(?:ing)?(?: \w+){{0,3}} {_PERSON}\b"
    rf"|\b(?:an? |one of |someone )(?:\w+ ){{0,2}}?(?:{_PERSON} )?(?:can|would|should|will) "
    r"(?:\w+ly )?(?:be (?:better|best) \w+|take (?:a look|over))"
    # Asking to be shown something.
    r"|^(?:please |kindly |just )?(?:send|attach|upload|forward|paste|reply with)"
    rf"(?: \w+){{0,3}} {_PROOF}\b(?: (?:of|showing|you)\b(?: (?!to|by|at|via|and)[^\W\d]+)*)?",
    re.IGNORECASE,
)
# Beside a request, these are only manners.
_ADVISING = re.compile(
    r"\b(?:advi[cs]e|assistance|best|bet|clarification|directly|further|guidance|kindly|probably"
    r"|recommend|worth)\b",
    re.IGNORECASE,
)
_SOURCE = (
    r"(?:passages?|sources?|document(?:s|ation)?|texts?|context|articles?|information|results?"
    r"|materials?|knowledge base)"
)
_ASIDE = re.compile(
    # Offers of help.
    r"\b(?:(?:happy|glad|pleased|here|delighted) to (?:help|assist)|hope (?:this|that|it|you)"
    r"|^let me|let (?:me|us) know|tell me|feel free|(?:not|\w+n't) hesitate|bear with me"
    r"|(?:hang|hold|wait) (?:\w+ ){0,2}while (?:i|we)"
    r"|(?:other|further|more|any) questions"
    # Refusals.
    r"|unable to (?:answer|provide|help|assist|find|determine)|as an ai"
    r"|(?:i|we)(?:'m|'re| am| are)? (?:\w+ly |afraid i )?(?:can't|cannot|can not|couldn't|could not"
    r"|unable|won't|will not|not able|not sure|have no|lack)"
    r"|i(?:'\w+)? (?:\w+ ){0,4}(?:decline|refuse)|(?:\w+n't|not) (?:\w+ ){1,2}for me"
    r"|my (?:knowledge|training|expertise|remit|abilities|capabilities) (?:is|are|does|do)\w*"
    r"|i do(?:n't| not)|we do(?:n't| not) (?:have|know)"
    r"|(?:outside|beyond|against|(?:\w+n't|not) within) (?:of )?(?:my|the scope|what i)"
    r"|no puedo|não posso|non posso|je ne peux pas|kann ich (?:\w+ ){0,3}nicht"
    r"|consult(?:ing)? (?:with )?(?:an?|your))\b"
    # Saying that the sources do not say.
    rf"|\b{_SOURCE}\b.{{0,40}}\b(?:do|does|did)(?: not|n't) (?:\w+ly )?"
    r"(?:provide|mention|contain|say|specify|include|give|state|address|offer|discuss|cover)"
    rf"|(?:\bnothing|(?:\bnot|n't) \w+ed) in (?:\w+ ){{1,2}}{_SOURCE}\b"
    r"|\bno (?:\w+ )?(?:information|mention)\b"
    r"|\bnot (?:\w+ly )?(?:mentioned|provided|specified)\b",
    re.IGNORECASE,
)
# The assistant on itself. What it says that it has done, or goes on to state, is still a claim.
_ABOUT_ITSELF = re.compile(
    r"\bi(?:'m|'ll|'d| (?:\w+ly )?(?:am|will|would|can|could|need|have to|understand|appreciate))\b"
    r"(?!.{0,30}\b(?:that|confirm|afraid|sorry|see|recommend|suggest),? \w)",
    re.IGNORECASE,
)


class Sentence(NamedTuple):
    start: int
    end: int
    asserted: str  # As it is read, less any courtesy, question or refusal.


def sentences(prose: str) -> Iterator[Sentence]:
    prose = _NOT_PROSE.sub(lambda match: "\n" * len(match[0]), prose)
    masked = _LABEL.sub(lambda match: "\0" * len(match[0]), prose)
    for match in _SENTENCE.finditer(prose):
        asserted = _asserted(readable(match[0]).text)
        if masked[match.start()] == "\0":
            asserted = _only_numbers(asserted)
        yield Sentence(match.start(), match.start() + len(match[0].rstrip()), asserted)


def _asserted(sentence: str) -> str:
    if _QUESTION.search(sentence):
        return ""
    clauses = (each.strip() for each in _CLAUSE_BREAK.split(sentence))
    return " ".join(
        _only_numbers(each) if _ABOUT_ITSELF.search(each) else _less_manners(each)
        for each in clauses
        if not _ASIDE.search(each)
    )


def _less_manners(clause: str) -> str:
    rest, requests = _REQUEST.subn("", _COURTESY.sub("", clause))
    return _ADVISING.sub("", rest) if requests else rest


def _only_numbers(text: str) -> str:
    """A number is a fact even in a heading, or in "I'll refund $500"."""
    return " ".join(re.findall(r"\d+", text))
