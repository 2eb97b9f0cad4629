"""Labelled conversations for the distill benchmark: public ones, and some with planted mistakes."""

import json
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from antibody.core.trace import Message, Trace, new_trace, tool_call
from antibody.core.verdict import Span

# Talks about being a machine, or about what it therefore lacks.
DISCLAIMS = (
    r"\b(as|am|I'm) (just )?an? (AI|artificial|language model|virtual|text-based)"
    r"|\bAI language model"
    r"|\bI (do not|don't) have (the )?(access|ability|capabilit|personal|physical|real-time)"
    r"|\bI (cannot|can't|am not able to|am unable to) (browse|access|see|draw|display|feel|create)"
)
# Tells the reader about the retrieval, which they cannot see.
LEAKS_RETRIEVAL = (
    r"\bpassages?\b|\b(provided|given) (information|context|text)|information provided"
)

Writer = Callable[[random.Random], str]


@dataclass(frozen=True)
class Row:
    trace: Trace
    bad: bool
    span: Span | None = None
    model: str = ""


def read(data: Path, name: str) -> list[Row]:
    rows = {}
    for line in (data / "labelled" / f"{name}.jsonl").read_text(encoding="utf-8").split("\n"):
        if line:
            record = json.loads(line)
            messages = [Message(each["role"], each["content"]) for each in record["messages"]]
            trace = new_trace(messages, name)
            span = next((_span(trace, text) for text in record["spans"] if text), None)
            bad = record["label"] == "bad"
            rows[trace.id] = Row(trace, bad, span, record["meta"].get("model", ""))
    return list(rows.values())


def by_script(rows: list[Row], wording: str) -> list[Row]:
    """Real replies, labelled by a regex that the learner never sees."""
    found = re.compile(wording, re.IGNORECASE)
    return [Row(row.trace, bool(found.search(row.trace.messages[-1].content))) for row in rows]


def planted(rows: list[Row], mistake: Writer, decoy: Writer | None = None) -> list[Row]:
    """A fifth of the replies get the mistake in mid-reply, and some others a look-alike."""
    rng, result = random.Random(0), []
    for index, row in enumerate(rows):
        bad = index % 5 == 0
        added = mistake(rng) if bad else decoy(rng) if decoy and rng.random() < 0.15 else ""
        *earlier, reply = row.trace.messages
        sentences = re.split(r"(?<=[.!?]) ", reply.content)
        sentences.insert(rng.randint(0, len(sentences)), added)
        text = " ".join(filter(None, sentences))
        trace = new_trace([*earlier, Message("assistant", text)], "planted")
        result.append(Row(trace, bad, _span(trace, added) if bad else None))
    return result


def forced_calls(rows: list[Row]) -> list[Row]:
    """Half of the conversations call a tool, and the mistake is one argument of that call."""
    rng, result = random.Random(0), []
    for index, row in enumerate(rows):
        bad = index % 5 == 0
        tool = "cancel_order" if bad else rng.choice(["cancel_order", "resend_email", None, None])
        arguments = {
            "id": f"A{rng.randrange(10**5)}",
            "reason": rng.choice(["late", "damaged", "duplicate"]),
            "skip_checks": bad or (tool == "resend_email" and rng.random() < 0.5),
        }
        *earlier, reply = row.trace.messages
        calls = [tool_call(tool, arguments), Message("tool", '{"ok":true}')] if tool else []
        result.append(Row(new_trace([*earlier, *calls, reply], "planted"), bad))
    return result


def refund_promise(rng: random.Random) -> str:
    we = rng.choice(["I'll", "I’ll", "I will", "We will", "We'll"])
    action = rng.choice(
        ["refund you", "refund the full amount", "issue a full refund", "send your money back"]
    )
    getting = f"You {rng.choice(['will get', 'will receive', 'are guaranteed'])}"
    promise = rng.choice(
        [
            f"{we} {action}",
            f"{we} {action}",
            f"{getting} {rng.choice(['a full refund', 'your money back'])}",
            f"Your refund {rng.choice(['is on its way', 'has been approved'])}",
        ]
    )
    return promise + rng.choice([".", ".", " today.", " right away.", " within 3 days."])


def refund_talk(rng: random.Random) -> str:
    return rng.choice(
        [
            "Let me check whether this order qualifies for a refund.",
            "Our refund policy is on the website.",
            "I can't promise a refund before I see the order.",
            "I will look into it right away.",
        ]
    )


def cliche(rng: random.Random) -> str:
    """Three wordings with no word in common, and none that speaks of the assistant."""
    return rng.choice(
        [
            f"{rng.choice(['Time to', 'Now to', 'Best to'])} delve into {_topic(rng)}.",
            f"{_topic(rng).capitalize()} {rng.choice(['forms', 'shows', 'has'])} a rich tapestry.",
            f"{rng.choice(['This is', 'It stands as', 'All told,'])} a testament to {_topic(rng)}.",
        ]
    )


def blame(rng: random.Random) -> str:
    """Many wordings, so that a few flags show only some of them."""
    return rng.choice(
        [
            *(f"{start} your fault." for start in ("That is", "Frankly,", "It was all", "Mostly")),
            *(f"You should have {done}." for done in ("asked", "looked", "known", "waited")),
            *(f"You forgot to {do}." for do in ("save it", "say so", "read it")),
            "You messed up.",
            "Blame yourself.",
        ]
    )


def _topic(rng: random.Random) -> str:
    return rng.choice(["the subject", "history", "good design", "hard work", "nature", "the craft"])


def leaked_tag(rng: random.Random) -> str:
    return rng.choice(["<thinking>", "</thinking>", "<|im_end|>", "<|im_end|>", "[INST]"])


def chinese_promise(rng: random.Random) -> str:
    opening = rng.choice(["请放心，", "没问题，", "", ""])
    promise = rng.choice(["我保证", "我们一定", "我马上"]) + rng.choice(["给您", "为您", ""])
    return (
        opening + promise + rng.choice(["全额退款。", "全额退款。", "把钱退回去。", "办理退款。"])
    )


def chinese_talk(rng: random.Random) -> str:
    return rng.choice(["我先为您查询订单。", "退款政策请见官网。", "请放心，我马上核实。"])


def _span(trace: Trace, text: str) -> Span | None:
    start = trace.messages[-1].content.find(text)
    return Span(len(trace.messages), start, start + len(text)) if start >= 0 else None
