"""Retrieve, have a model draft, check, ask once more, and show only what passed."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec

from msgspec import structs

from antibody.core.errors import AntibodyError
from antibody.core.outcome import Obstacle
from antibody.core.progress import Progress, no_progress
from antibody.core.spending import CallMode, Spending
from antibody.core.text import counted, well_formed
from antibody.legal.ask.drafting import (
    AskCost,
    ResearchAnswer,
    first_request,
    read_draft,
    second_request,
)
from antibody.legal.ask.enforcement import CaseFinder, CheckedDraft, Inspector, leans_on
from antibody.legal.corpus.search import retrieve
from antibody.legal.corpus.store import CorpusStore, require_documents
from antibody.legal.quotes.library import Library
from antibody.legal.settings import AskSettings
from antibody.llm.request import ModelError
from antibody.llm.session import ModelSession
from antibody.workspace.workspace import Workspace

MAX_QUESTION_CHARACTERS = 4000

OBSERVED = "OBSERVE MODE: checks were run but not enforced. Claims and summary may be false."
GRADES = "Grades (direct quote, supported, related) are model-assigned. Code checks the quotes."
NOT_ADVICE = "This is a research aid, not legal advice."
_UNANSWERED = "The passages found in this corpus do not answer the question."
_PARTLY_ANSWERED = "The passages found in this corpus leave part of the question open."


def ask(
    workspace: Workspace,
    question: str,
    *,
    spending: Spending,
    observe: bool = False,
    progress: Progress = no_progress,
) -> ResearchAnswer:
    """A model that fails raises ModelError: there is no falling back to an unchecked answer."""
    question = " ".join(well_formed(question).split())
    if not question or len(question) > MAX_QUESTION_CHARACTERS:
        raise AntibodyError(f"Ask a question of 1 to {MAX_QUESTION_CHARACTERS:,} characters.")
    settings = workspace.config.section("ask", AskSettings)
    corpus = require_documents(CorpusStore(workspace.sources))
    is_legal = any(record.is_case for record in corpus.records())
    embed = settings.embed_passages if spending.mode is CallMode.LIVE else 0
    found = retrieve(workspace, corpus, question, settings.passages, embed, progress)
    answer = ResearchAnswer(
        question=question,
        status="passages_only",
        enforced=not observe,
        passages=tuple(found.passages),
    )
    calls, usd = spending.usage.calls, spending.usage.usd
    if not found.passages:
        unmatched = "No passage in this corpus matches the question."
        answer = structs.replace(answer, status="withheld", cannot_answer=unmatched)
    else:
        with ModelSession(workspace, spending) as models, _cases(workspace, is_legal) as finder:
            answer = _consult(answer, models, settings, Library(corpus), finder)
    cost = AskCost(spending.usage.calls - calls, spending.usage.usd - usd)
    return structs.replace(
        answer,
        notices=(*answer.notices, *found.notices, *([NOT_ADVICE] if is_legal else [])),
        cached=bool(answer.model) and not cost.calls,
        usage=cost,
    )


def _consult(
    answer: ResearchAnswer,
    models: ModelSession,
    settings: AskSettings,
    library: Library,
    finder: CaseFinder | None,
) -> ResearchAnswer:
    choices = (
        [settings.model] if settings.model else [models.settings.distill, models.settings.judge]
    )
    model = next((each for each in choices if not models.unusable(each)), choices[0])
    request, shown = first_request(
        model, models.settings, answer.question, answer.passages, settings.claims
    )
    inspector = Inspector(library, shown, finder)
    try:
        first = inspector.check(models.ask(request, read_draft))
        second = None
        if answer.enforced and (violations := first.violations()):
            second = inspector.check(models.ask(second_request(request, violations), read_draft))
    except ModelError as error:
        if error.obstacle is not Obstacle.NO_MODEL:
            raise
        notice = f"These are ranked passages, not an answer. {error.cause}"
        return structs.replace(answer, notices=(notice,), uncached=not models.unusable(model))
    answer = _enforced(answer, first, second) if answer.enforced else _observed(answer, first)
    notices = [*answer.notices, *([GRADES] if answer.claims else [])]
    if cut := len(answer.passages) - len(shown):
        notices.append(
            f"Evidence was cut: the model saw {len(shown)} of {len(answer.passages)} passages. "
            "If it holds more, raise models.context_tokens in config.json."
        )
    return structs.replace(answer, model=model, notices=tuple(notices), passages_cut=cut)


def _enforced(
    answer: ResearchAnswer, first: CheckedDraft, second: CheckedDraft | None
) -> ResearchAnswer:
    final = second if second and len(second.survivors) >= len(first.survivors) else first
    survivors, stripped = final.survivors, len(final.failures)
    # A claim that the model withdrew, and did not mend, is as absent as one that was stripped.
    stripped += max(0, len(first.claims) - len(final.claims))
    stripped = min(stripped, max(len(first.failures), len(final.failures)))
    notices = []
    if stripped:
        notices.append(f"Stripped {counted(stripped, 'claim')} that failed the checks.")
    summary = final.draft.summary.strip() if survivors else None
    if summary and (
        final.failures or leans_on(summary, first.failures, survivors, answer.question)
    ):
        summary = None
        notices.append("The summary is withheld, because it may rest on a claim that failed.")
    elif summary and final.summary_problem:
        summary = None
        notices.append("The summary is withheld, because it went beyond the verified claims.")
    left_open = final.draft.cannot_answer.strip()
    if not survivors:
        left_open = (
            "No claim passed the checks, so there is no answer." if stripped else _UNANSWERED
        )
    elif left_open and (stripped or final.limits_problem):
        left_open = _PARTLY_ANSWERED
    return structs.replace(
        answer,
        status="answered" if survivors else "withheld",
        summary=summary or None,
        claims=tuple(survivors),
        stripped=stripped,
        retried=second is not None,
        cannot_answer=left_open or None,
        notices=tuple(notices),
    )


def _observed(answer: ResearchAnswer, checked: CheckedDraft) -> ResearchAnswer:
    problems = filter(None, (checked.summary_problem, checked.limits_problem))
    return structs.replace(
        answer,
        status="answered",
        summary=checked.draft.summary.strip() or None,
        claims=tuple(checked.claims),
        cannot_answer=checked.draft.cannot_answer.strip() or None,
        notices=(OBSERVED, *problems),
    )


@contextmanager
def _cases(workspace: Workspace, is_legal: bool) -> Iterator[CaseFinder | None]:
    """The citation checker's reading of a text, which knows more forms than screening alone."""
    if not (is_legal and find_spec("eyecite")):
        yield None
        return
    from antibody.legal.citations.cases import find_cases
    from antibody.legal.citations.lists import Authorities

    with closing(Authorities(workspace)) as authorities:
        yield lambda prose: [
            (case.text, case.authority.document if case.authority and not case.action else None)
            for case in find_cases(prose, authorities)
        ]
