"""The files among the paths that were given, and which of them are known to hold no log.

A name is only a hint. Whatever is not ruled out here is opened, and its content decides.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath

from antibody.logs.base import Problem

STDIN = "-"

_NEVER_LOGS = re.compile(
    r"(package(-lock)?|[jt]sconfig(\..+)?|composer|sessions-index|annotations|.+\.meta)\.json"
    r"|\..+rc\.json|.+\.(pyc|lock)|thumbs\.db|~\$.*"
)
# What ChatGPT and Claude.ai pack beside the conversations.
_EXPORT = re.compile(r"conversations(-\d+)?\.json")
_EXPORT_EXTRAS = re.compile(
    r"(users?|user_settings|projects|memories|message_feedback|model_comparisons|sora|shopping"
    r"|shared_conversations|group_chats|export_manifest|library_files|file[-_]\w{16}.*)\.\w+"
    r"|chat\.html"
)
_NEVER_FOLDERS = re.compile(
    r"node_modules|__pycache__|__MACOSX|tool-results|venv"
    r"|\.(git|hg|svn|jj|dvc|antibody.*|v?env([-_0-9].*)?|direnv|pixi|[nt]ox|.+_cache|[Tt]rash.*"
    r"|ipynb_checkpoints|idea|vs|vscode.*|devcontainer|github|next|yarn|npm|gradle|terraform)"
)
_PACKED_OR_LOG = re.compile(r".+\.(zip|tar|tgz|gz|zst|xz|bz2|parquet|xlsx?|ods|log)")
_LOG = re.compile(r".+\.(json|jsonl|ndjson|csv|tsv|traj|eval)(\.[\d-]+)?(\.(gz|zst|xz|bz2))?")
_MANUAL = re.compile(
    r"(read_?me|licen[sc]e|copying|notices?|change(log|s)|contributing|authors|sources|todo|about"
    r"|makefile|dockerfile|requirements|.*notices?)([-_]\w+)?(\.(md|txt|rst|html))?"
    r"|(agents|claude|skill)\.md"
    r"|.+\.(py|pyi|[cm]js|jsx|tsx?|sh|bat|ps1|rb|go|rs|java|c|h|cpp|cs|css|svg|toml|ini|cfg)"
)
_DOCUMENT = re.compile(
    r".+\.(md|mdx|markdown|rst|ya?ml|conf|log|out|err|pid|sha\d*|md5|j2|js|sql)(\.[\d-]+)?(\.\w+)?"
    r"|(notes?|info|index|manifest|checksums?|\w+sums|version|.*prompt)([-_.].*)?"
)
_SETTINGS = re.compile(
    r"config|settings|manifest|meta|schema|summary|stats|metrics|index|info|state|param|prompt|tools"
)
_OF_REPLIES = re.compile(r"repl(y|ies)|response|answer|draft|transcript|completion")
# Pictures, sound, film and fonts, by their first bytes.
_MEDIA = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF|OggS|fLaC|ID3[\x02-\x04]|\xff[\xfb\xf3\xf2]|....ftyp"
    rb"|\x1aE\xdf\xa3|II\*\0|MM\0\*|BM....\0\0\0\0|\0\0\x01\0|wOF[F2]|OTTO\0|\0\x01\0\0\0",
    re.DOTALL,
)
# A JSON object that opens a line or names a side, or a speaker's name before a sentence.
_CONVERSATION = re.compile(
    r"""^[ \t\[]*\{\s*"|\\?["'](messages|role|content|prompt|response|reply|answer)\\?["']: ?"""
    r"""|'assistant', ?'\w|\b(?:role|speaker)\W{1,4}(?:assistant|bot|agent)\b"""
    r"""|(?<![a-z-])(?:assistant|bot|agent|ai|reply|replied|said|answer|completion|response)"""
    r"""(?:_?(?:text|message))?[*\]]*(?: ?[:=>]|\n)[*"'\s]*(?:[^\W\d][\w']*[,.!]? ){2}[^\W\d]""",
    re.IGNORECASE | re.MULTILINE,
)
# In a program's log: a sentence as the value of a field, or one in the first person.
_QUOTED_SPEECH = re.compile(
    r"""["']: ?\\?["']+[^"\n]{0,200}\w \w+ \w|\bI(?:['’](?:m|ll|ve|d)| [a-z]{2,}) [a-z]"""
)
_PROGRAM_LOG = re.compile(r".+\.(log|out|err)(\..+)?")
_ESCAPE = re.compile(r"\\++(?:u[0-9a-f]{4}|[nrt])")
_OVERLAP = 200


class PassedOver(str):
    """The name of a file that is known to hold no conversation."""

    __slots__ = ()


def find_files(paths: Sequence[str]) -> Iterator[Path | Problem | PassedOver]:
    for given in paths:
        path = Path(given)
        if given == STDIN or not os.path.isdir(given):  # noqa: PTH112 - this one never raises
            yield path
        else:
            yield from _walk(path, set(), hidden=False)


def never_logs(names: Iterable[str], *, are_hidden: bool = False) -> set[str]:
    """Of a folder's or an archive's files, those that some tool keeps for its own use."""
    paths = {name: PurePath(name) for name in names}
    is_export = any(_EXPORT.fullmatch(each.name.lower()) for each in paths.values())
    return {
        name
        for name, path in paths.items()
        if ((are_hidden or path.name[:1] == ".") and not _may_be_a_hidden_log(path.name.lower()))
        or _NEVER_LOGS.fullmatch(path.name.lower())
        or any(map(_NEVER_FOLDERS.fullmatch, path.parent.parts))
        or (is_export and _EXPORT_EXTRAS.fullmatch(path.name.lower()))
    }


def _may_be_a_hidden_log(name: str) -> bool:
    """Most of what is hidden is some tool's own, or a secret, so there the name must say so."""
    is_a_shadow = name.startswith(("._", ".#", ".~"))  # Of another file, by macOS or an editor.
    return not is_a_shadow and bool(_LOG.fullmatch(name) or _PACKED_OR_LOG.fullmatch(name))


def is_named_as_a_log(file: str) -> bool:
    return bool(_LOG.fullmatch(PurePath(file).name.lower()))


def is_named_as_settings(file: str) -> bool:
    return bool(_SETTINGS.search(PurePath(file).name.lower()))


def is_media(head: bytes) -> bool:
    return bool(_MEDIA.match(head))


def is_no_log(file: str, chunks: Iterable[str]) -> bool:
    """Whether text that does not open as a log is a manual, code or a program's own notices."""
    name = PurePath(file).name.lower()
    if _MANUAL.fullmatch(name):
        return True  # These quote logs and conversations as examples.
    is_document = _DOCUMENT.fullmatch(name) and not _OF_REPLIES.search(name)
    marks = [_CONVERSATION, _QUOTED_SPEECH] if _PROGRAM_LOG.fullmatch(name) else [_CONVERSATION]
    tail = ""
    for chunk in chunks:
        if not is_document and " " in chunk.strip():
            return False
        text = _ESCAPE.sub(" ", tail + chunk)
        if any(each.search(text) for each in marks):
            return False
        tail = chunk[-_OVERLAP:]
    return True


def _walk(
    folder: Path, visited: set[Path], *, hidden: bool
) -> Iterator[Path | Problem | PassedOver]:
    if (real := folder.resolve()) in visited:
        return  # A link back to where we have been.
    visited.add(real)
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        yield Problem(str(folder), None, f"could not list this folder: {error.strerror}.")
        return
    ruled_out = never_logs((each.name for each in entries), are_hidden=hidden)
    for entry in entries:
        is_folder = os.path.isdir(entry)  # noqa: PTH112
        if _NEVER_FOLDERS.fullmatch(entry.name) if is_folder else entry.name in ruled_out:
            yield PassedOver(entry.as_posix())
        elif is_folder:
            yield from _walk(entry, visited, hidden=hidden or entry.name[0] == ".")
        elif os.path.isfile(entry) or not os.path.exists(entry):  # noqa: PTH110, PTH113
            yield entry  # A link to nothing is reported when it is opened.
        else:
            yield PassedOver(entry.as_posix())  # A pipe or a socket stores nothing.
