"""The one place that adds up what was read, what holds no conversation, and what was lost.

Every file and record that a command was given passes through a Ledger. What it could not place
comes out as a Problem with `is_loss`, and no scan or gate passes with one of those.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from msgspec import structs

from antibody.core.intake import Intake, replies_were_lost
from antibody.core.limits import Limits
from antibody.core.stand_ins import is_stand_in
from antibody.core.text import counted
from antibody.core.trace import Trace
from antibody.logs.advice import Advisor, keys_found
from antibody.logs.audit import TextAudit
from antibody.logs.base import Conversation, Problem, Skipped, Suspect
from antibody.logs.detection import Findings, Misfit
from antibody.logs.fields import as_text, first, fold
from antibody.logs.files.finding import is_named_as_a_log, is_named_as_settings
from antibody.logs.mapping import FieldMap
from antibody.logs.wording import has_reply, is_prose

# Names the pattern that would hit this text, were it a reply.
Suspicion = Callable[[str], str | None]

_NAMED_OF_A_KIND = 3
_MOST_KINDS = 30
_FILES_NAMED = 100
_MOST_HELD = 1000


@dataclass
class _Kind:
    """The records of one file that were refused for one reason."""

    first: list[Misfit] = field(default_factory=list)
    count: int = 0


class Ledger:
    def __init__(self, field_map: FieldMap, limits: Limits, suspicion: Suspicion | None) -> None:
        self._map = field_map
        self._limits = limits
        self._suspicion = suspicion
        self._kinds: dict[object, _Kind] = {}
        self._unanswered: Counter[str] = Counter()  # By file.
        self._silent: Counter[str] = Counter()  # Those of them that cannot be an answer.
        self._blank: set[str] = set()  # Files with a reply that is empty.
        self._answered: Counter[str] = Counter()
        self._outcomes = 0  # Conversations and errors: a log must have one or the other.
        self._outcomes_before = 0
        self._waiting: list[tuple[str, Findings, bool]] = []  # For the formats that join files.
        self.intake = Intake()
        self.passed_over: list[str] = []  # The first few.

    def read(self, conversation: Conversation) -> None:
        self._outcomes += 1
        self.intake.conversations += 1
        if has_reply(conversation.messages):
            self._answered[conversation.place.file] += 1
        else:
            self.intake.unanswered += 1
            self._unanswered[conversation.place.file] += 1
            # A classifier may well answer `none` or `[]` nine times in ten.
            said = (each.content for each in conversation.messages if each.role == "assistant")
            self._silent[conversation.place.file] += all(map(is_stand_in, said))

    def skip(self, skipped: Skipped) -> None:
        self.intake.skipped_records += skipped.records

    def pass_over(self, file: str) -> None:
        self.intake.skipped_files += 1
        if len(self.passed_over) < _FILES_NAMED:
            self.passed_over.append(str(file))

    def fault(self, problem: Problem) -> Iterator[Problem]:
        """A misfit is held until the end of its file, when there is more to base advice on."""
        if isinstance(problem, Misfit) and not problem.is_loss:
            problem = self._weighed(problem)
        elif isinstance(problem, Suspect) and (pattern := self._would_hit([problem.text])):
            message = f"{problem.message} {pattern} would hit text in it."
            problem = Problem(problem.file, problem.line, message)
        self._outcomes += not problem.warning
        self.intake.not_understood += problem.is_loss
        if not isinstance(problem, Misfit):
            yield problem
        elif problem.message:
            reason = problem.role or tuple(each.path for each in problem.unread)
            is_listed = len(self._kinds) < _MOST_KINDS or (problem.is_loss, reason) in self._kinds
            kind = self._kinds.setdefault((problem.is_loss, is_listed and reason), _Kind())
            kind.count += 1
            kind.first += [problem] * (kind.count <= (_NAMED_OF_A_KIND if problem.is_loss else 1))

    def open_file(self) -> None:
        self._outcomes_before = self._outcomes

    def close_file(self, file: str, findings: Findings, *, was_named: bool) -> Iterator[Problem]:
        if findings.has_blank_reply:
            self._blank.add(file)
        yield from self._misfits(findings)
        if self._outcomes > self._outcomes_before:
            self.intake.files += 1
        elif findings.deferred:
            self.intake.files += 1
            self._waiting.append((file, findings, was_named))
        else:
            yield from self._nothing_in(file, findings, was_named)
        self.open_file()

    def in_brief(
        self,
        file: str,
        findings: Findings,
        found: Iterator[Trace | Problem],
        was_named: bool,
        is_hidden: bool,
    ) -> Iterator[Trace | Problem]:
        """What a file gives. If no format knows any of it, that is one fault and not many."""
        before, unlisted = structs.replace(self.intake), 0
        held: list[Problem] = []
        for each in found:
            if findings.formats or isinstance(each, Trace):
                message = f"{counted(unlisted, 'more record')} could not be read."
                held += [Problem(file, None, message, records=unlisted)] * bool(unlisted)
                return chain(held, [each], found)
            if len(held) < _MOST_HELD:
                held.append(each)
            else:
                unlisted += each.is_loss * each.records
        if is_hidden and not findings.formats and self._is_a_tools_own(file, findings):
            for count in ("files", "records", "skipped_records", "not_understood"):
                setattr(self.intake, count, getattr(before, count))
            if self.intake.skipped_files == before.skipped_files:
                self.pass_over(file)
            return iter(())
        errors = [each for each in held if not each.warning]
        if len(errors) <= (_NAMED_OF_A_KIND if was_named else 1) and not unlisted:
            return iter(held)
        lost = errors or held
        records = sum(each.records for each in lost) + unlisted
        message = (
            f"found no conversation in this file, and could not read {counted(records, 'record')}. "
            f"If it is no log, move it away. The first: {lost[0].message}"
        )
        return iter([Problem(file, lost[0].line, message, records=records)])

    def close(self) -> Iterator[Problem]:
        """After the conversations that waited for every file."""
        if self._outcomes == self._outcomes_before:
            self.intake.files -= len(self._waiting)
            for waiting in self._waiting:
                yield from self._nothing_in(*waiting)

    def unanswered_logs(self) -> list[Problem]:
        """The logs with no reply at all. One customer who hung up is not such a log."""
        return [
            Problem(file, None, f"found no reply in its {counted(count, 'conversation')}.")
            for file, count in self._unanswered.items()
            if file not in self._answered
            and (count > 1 or file in self._blank or not self._answered)
        ]

    def thinly_answered_logs(self) -> list[Problem]:
        """The logs with so few replies that the rest must have been lost."""
        return [
            Problem(file, None, f"found no reply in {count:,} of its {total:,} conversations.")
            for file, count in self._silent.items()
            if file in self._answered
            and replies_were_lost(count, total := self._unanswered[file] + self._answered[file])
        ]

    def _is_a_tools_own(self, file: str, findings: Findings) -> bool:
        """Tools hide their settings in JSON of any shape, some of it with comments."""
        return file.lower().endswith(".json") and (
            is_named_as_settings(file)
            or (bool(findings.sample) and not self._would_hit(_texts(findings)))
        )

    def _would_hit(self, texts: Iterable[str]) -> str | None:
        return next(filter(None, map(self._suspicion, texts)), None) if self._suspicion else None

    def _weighed(self, misfit: Misfit) -> Misfit:
        """Text that is probably metadata is a loss after all if a pattern would hit it."""
        for each in misfit.unread:
            if pattern := self._would_hit([each.text]):
                message = f"'{each.path}' was not read as a message, and {pattern} would hit it."
                return misfit.as_loss(each, message)
        return misfit

    def _misfits(self, findings: Findings) -> Iterator[Problem]:
        kinds, self._kinds = self._kinds.values(), {}
        lost = [each.value for kind in kinds for each in kind.first if each.is_loss]
        sample = findings.sample + [
            each for each in lost if not any(each is seen for seen in findings.sample)
        ]
        advice = Advisor(sample, self._map, self._limits).advice() if lost else ""
        for kind in kinds:
            for misfit in kind.first:
                more = kind.count - len(kind.first) if misfit is kind.first[-1] else 0
                alike = f" So too in {counted(more, 'more record')}." if more else ""
                if misfit.is_loss:
                    fix = keys_found(misfit.value) * (not misfit.was_read) + advice
                else:
                    fix = "If it is a reply, name it with --map output=FIELD."
                message = f"{misfit.message}{alike} {fix}"
                yield Problem(
                    misfit.file, misfit.line, message, misfit.warning, misfit.is_loss, 1 + more
                )

    def _nothing_in(self, file: str, findings: Findings, was_named: bool) -> Iterator[Problem]:
        if findings.formats:
            message = f"found no messages in this {', '.join(findings.formats.values())} log."
        elif not findings.sample:
            message = "found no records in this file."
        elif was_named or _is_meant_as_a_log(file, findings.sample):
            was_named = True
            advice = Advisor(findings.sample, self._map, self._limits).advice()
            message = f"found no conversation. {keys_found(findings.sample[0])}{advice}"
        else:
            message = f"found no conversation. {keys_found(findings.sample[0])}".rstrip()
        # Its reader vouched for it, and may be wrong.
        if findings.formats and (pattern := self._would_hit(_texts(findings))):
            message, was_named = f"{message} But {pattern} would hit text in it.", True
        if was_named:
            yield from self.fault(Problem(file, None, message))
            return
        # Folders hold settings, and always a few sessions in which nothing was said.
        self.pass_over(file)
        if findings.formats or is_named_as_a_log(file):
            yield Problem(file, None, message, warning=True, is_loss=False)


def _texts(findings: Findings) -> Iterator[str]:
    yield from (each.text for each in TextAudit([]).unread(findings.sample))


def _is_meant_as_a_log(file: str, records: list[object]) -> bool:
    """A failed download, or a table without its header, lies where the conversations should be."""
    if not is_named_as_a_log(file) or is_named_as_settings(file):
        return False
    for record in records:
        fields = fold(record)
        is_event = first(fields, "type", "event", "level") and fields.get("type") != "error"
        is_measure = len(fields) > 1 and not any(" " in as_text(each) for each in fields.values())
        has_no_header = isinstance(record, dict) and any(map(is_prose, record))
        if has_no_header or not (is_event or (is_measure and not fields.get("error"))):
            return True
    return False
