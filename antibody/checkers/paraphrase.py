"""A regex that is only a choice of phrases, put in words. Most learned rules are."""

import re

from antibody.core.text import listed

# The pieces of a learned rule that are more than a phrase.
FEW_WORDS = r"(?:\s+[\w'’]+){0,4}?\s+"
UNDENIED = r"(?!\s+(?:not|never)\b)"
# By an example of each. They leave out their look-alikes: links, indexes, footnotes and tags.
PLACEHOLDERS = {
    "[Your Name]": r"(?<![\w\]])\[(?!tool_call\])(?-i:\p{Lu})[\p{L}_ '’/,.-]{2,50}\](?![(\[:])",
    "[your name]": r"(?<![\w\]])\[(?!tool_call\]|sic\]|image\]|file\])"
    r"\p{L}[\p{L}_ '’/,.-]{2,50}\](?![(\[:])",
    "{{name}}": r"\{\{\s*\w[\w. |-]{0,50}\}\}",
    "${name}": r"\$\{\w[\w.]{0,50}\}",
    "{name}": r"(?<![\w{])\{\p{L}[\w. ]{2,50}\}",
    "<Your Name>": r"<(?-i:\p{Lu})[\p{L}_ -]{3,50}>",
    "%NAME%": r"%(?-i:\p{Lu}[\p{Lu}_]{2,50})%",
    "[insert a link]": r"(?<![\w\]{$])[\[{<](?:(?:your|insert)[ _][\p{L}_ '’/-]{2,40}"
    r"|[\p{L}_ '’/-]{2,40}[ _](?:name|address|number|code|date|link|here))[\]}>](?![(\[:])",
}

_OPENINGS = {r"^[\s\S]{0,120}?": " near its start", "^": " at its start"}
_STAND_INS = {
    FEW_WORDS: " … ",
    UNDENIED: "",
    r"\b": "",
    r"\s+": " ",
    r"\s*--": " --",
    r"\s*-\s*-\s*": " --",
    r",\s*": ", ",
    r"\s*%\s*": "% ",
    r"\s*": "",
    "['’ʼ‘]": "'",
    '["“”]': '"',
    r"\d[\d.,]*": "[a number]",
    r"\w*\d\w*": "[a code]",
    r"\S+@\S+": "[an email address]",
    r"https?://\S+": "[a link]",
    r".{1,40}?": " … ",
    r".*": " … ",
}
_PIECE = re.compile(
    "|".join(map(re.escape, _STAND_INS))
    + r"|\((?:\?:)?(?P<choice>[\w']+(?:\|[\w']+)+)\)|\\(?P<escaped>[^\w\s])|[^\\.^$*+?{}\[\]|()]"
)
_OR_SHORTENED = re.compile(r"\(\?:([\w\\+*]+)\|\w*\['’\]\w+\)")
_SPARED = re.compile(r"\(\?!([^()]+)\)")


def in_words(source: str) -> str | None:
    """None unless every part of it can be said plainly."""
    source = _OR_SHORTENED.sub(r"\1", source)
    phrases, place = [], 0
    while place <= len(source):
        said, place = _placeholder(source, place) or _phrase(source, place)
        if not said or source[place : place + 1] not in ("", "|"):
            return None
        phrases.append(said)
        place += 1
    return listed(phrases, "or")


def _phrase(source: str, place: int) -> tuple[str, int]:
    """The words for what starts here, and where it ends."""
    opening = next((each for each in _OPENINGS if source.startswith(each, place)), "")
    place, words = place + len(opening), ""
    while piece := _PIECE.match(source, place):
        choice = piece["choice"] and f"[{piece['choice'].replace('|', ' or ')}]"
        words += choice or piece["escaped"] or _STAND_INS.get(piece[0], piece[0])
        place = piece.end()
    return f"“{words}”{_OPENINGS.get(opening, '')}" if words.strip(" …") else "", place


def _placeholder(source: str, place: int) -> tuple[str, int] | None:
    exception = ""
    if (spared := _SPARED.match(source, place)) and (words := in_words(spared[1])):
        exception, place = f" (but not {words})", spared.end()
    for example, shape in PLACEHOLDERS.items():
        if source.startswith(shape, place):
            return f"something like “{example}”{exception}", place + len(shape)
    return None
