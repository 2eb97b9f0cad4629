"""Find a rule for a group of flags, or say why there is none. A junk rule is worse than none."""

from collections.abc import Sequence
from dataclasses import dataclass

from antibody.core.trace import Trace
from antibody.distill.corpus import Corpus
from antibody.distill.few import selected_phrase, selections_agree, shared_phrase
from antibody.distill.learner import Learner
from antibody.distill.proposals import Flag
from antibody.distill.render import MOST_ALTERNATIVES
from antibody.distill.tryout import FEW_FINE, try_out

_FEW = 3


@dataclass(frozen=True)
class Induced:
    rule: str | None
    why: str


def induce(corpus: Corpus, flags: Sequence[Flag], fine: Sequence[Trace]) -> Induced:
    learner = Learner(corpus, flags, fine)
    verdict = Induced(None, "")
    if len(flags) > _FEW and (verdict := _learned(learner)).rule:
        return verdict
    if len(flags) > 1 and (phrase := shared_phrase(learner)) is not None:
        why = "Every flag has this phrase, and it is distinctive."
        return Induced(learner.regex(phrase), why)
    if len(flags) <= _FEW or selections_agree(learner):
        selected = selected_rules(learner, learner.flags, whole_only=False)
        if selected:
            return Induced(_joined(selected), "It is made from the words that were selected.")
    return verdict if verdict.why else Induced(None, why_too_few(flags))


def _learned(learner: Learner) -> Induced:
    chosen = learner.fit()
    if not chosen:
        return Induced(None, "The flags share no wording that sets them apart.")
    trial = try_out(learner, chosen)
    if not trial.convincing:
        hint = "" if trial.fine >= FEW_FINE else " Marking some conversations fine may help."
        return Induced(None, f"No wording sets these flags apart from the rest. {trial}{hint}")
    hit = learner.cover.hits(chosen)
    missed = [flag for flag in learner.flags if not hit[learner.corpus.row_of[flag.trace.id]]]
    rules = [learner.regex(each) for each in chosen]
    return Induced(_joined(rules + selected_rules(learner, missed, whole_only=True)), str(trial))


def selected_rules(learner: Learner, flags: Sequence[Flag], *, whole_only: bool) -> list[str]:
    phrases = (selected_phrase(learner, flag, whole_only=whole_only) for flag in flags)
    return [learner.regex(phrase) for phrase in phrases if phrase]


def _joined(alternatives: Sequence[str]) -> str:
    return "|".join(list(dict.fromkeys(alternatives))[:MOST_ALTERNATIVES])


def why_too_few(flags: Sequence[Flag]) -> str:
    if any(flag.selections for flag in flags):
        return (
            "What was selected cannot be a rule: it is a name, a number or a long passage, "
            "or fine traces say it too."
        )
    if len(flags) == 1:
        return (
            "One flag does not show which words matter. Select them when you flag, to get a rule."
        )
    return f"The {len(flags)} flags share no distinctive phrase."
