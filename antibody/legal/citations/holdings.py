"""A model compares what a text says a case held with what the list says it held."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from antibody.checkers.base import Context, with_headroom
from antibody.checkers.judge.prompt import REPLY_SCHEMA
from antibody.core.locate import locate
from antibody.core.outcome import Unchecked
from antibody.legal.citations.cases import CitedCase
from antibody.llm.request import FaultyReplyError, ModelError, Request, fenced

_SYSTEM = """\
You check one passage of a legal memo against the recorded holding of one case.

Set "hit" to true only if the passage says that this case held something that contradicts the \
recorded holding, or that is about another subject altogether. A paraphrase, a narrower point, a \
statement of its facts, or a mention that claims nothing is not a hit. Ignore other cases.

Reply with JSON: "reason" (one sentence), "line" (1), "quote" (for a hit, the wrong words, copied \
exactly from the passage; otherwise "") and "hit"."""
_REPLY_TOKENS = 2048
_SIDE_BY_SIDE = 4
_HEADROOM_SECONDS = 0.25


class _HoldingReply(msgspec.Struct):
    reason: str
    hit: bool
    quote: str | None = None


class HoldingJudge:
    def __init__(self, model: str, context: Context) -> None:
        self._model = model
        self._models = context.models

    def compare(
        self, cases: list[CitedCase], deadline: float | None
    ) -> tuple[list[CitedCase], Unchecked | None]:
        """The cases with the model's verdicts, and why some have none."""
        deadline = with_headroom(deadline, _HEADROOM_SECONDS)
        with ThreadPoolExecutor(_SIDE_BY_SIDE) as pool:
            results = list(pool.map(partial(self._compare, deadline=deadline), cases))
        return [case for case, _ in results], next(
            (failure for _, failure in results if failure), None
        )

    def _compare(
        self, case: CitedCase, deadline: float | None
    ) -> tuple[CitedCase, Unchecked | None]:
        entry = case.authority
        if case.action or not entry or not entry.holding or not case.claim:
            return case, None
        sections = [
            ("case", entry.citation),
            ("recorded holding", entry.holding),
            ("passage", case.claim),
        ]
        request = Request(
            model=self._model,
            system=_SYSTEM,
            user=fenced("material", sections),
            schema=REPLY_SCHEMA,
            max_tokens=self._models.settings.reply_limit(self._model, _REPLY_TOKENS, share=1 / 8),
            effort=self._models.settings.effort,
            sends="sentences that describe a case, and its listed holding",
        )
        try:
            reply = self._models.ask(request, partial(_accept, claim=case.claim), deadline)
        except ModelError as error:
            return case, Unchecked(f"A holding was not compared: {error.cause}", error.obstacle)
        case = replace(case, holding_compared=True)
        if reply.hit:
            case = case.misstated(f'"{reply.quote}" is not what {entry.name} held. {reply.reason}')
        return case, None


def _accept(answer: dict[str, Any], claim: str) -> _HoldingReply:
    reply = msgspec.convert(answer, _HoldingReply)
    if reply.hit and not locate(reply.quote or "", claim):
        raise FaultyReplyError("The quote is not in the passage. Copy the wrong words exactly.")
    return reply
