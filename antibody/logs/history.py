"""Joining runs of messages that may repeat one another."""

from collections.abc import Iterable

from antibody.core.trace import Message, Role, trace_key


def likeness(message: Message) -> str:
    """Equal for two loggings of one message."""
    return (
        trace_key([message]) if message.role == "tool" else message.role + message.content.strip()
    )


def continued(before: list[Message], after: list[Message]) -> list[Message]:
    """An input and its output, where the output may be the whole history again."""
    if not before:
        return after
    before = with_history(before, after)
    spoken = without_system(before)
    repeated = without_system(after)
    if spoken and list(map(likeness, repeated[: len(spoken)])) == list(map(likeness, spoken)):
        return before + repeated[len(spoken) :]
    if repeated and list(map(likeness, spoken[-len(repeated) :])) == list(map(likeness, repeated)):
        return before  # The history already ends with the reply.
    known = {likeness(each) for each in before if each.role == "system"}
    return before + [each for each in after if each.role != "system" or likeness(each) not in known]


def with_history(before: list[Message], after: list[Message]) -> list[Message]:
    """An input that is only the latest prompt, after the earlier turns that its output holds."""
    if len(after) < 3 or not before or before[-1].role != "user":
        return before
    spoken, whole = list(map(likeness, without_system(before))), without_system(after)
    known = list(map(likeness, whole))
    starts = [at for at, each in enumerate(known) if each == spoken[0]]
    at = next((at for at in reversed(starts) if known[at : at + len(spoken)] == spoken), 0)
    if not at or whole[0].role != "user":
        return before
    return [each for each in before if each.role == "system"] + whole[: at + len(spoken)]


def runs_backwards(opener: Role | None, closer: Role | None, times: Iterable[float | None]) -> bool:
    """Whether messages are listed newest first. Clocks disagree, so the roles must say so too."""
    if opener != "assistant" or closer not in ("user", "system"):
        return False
    known = [each or 0 for each in times]
    return known[0] > known[-1] > 0 and known == sorted(known, reverse=True)


def without_system(messages: list[Message]) -> list[Message]:
    return [each for each in messages if each.role != "system"]


def is_spoken(messages: list[Message]) -> bool:
    """Whether there is anything besides instructions."""
    return any(each.role != "system" for each in messages)
