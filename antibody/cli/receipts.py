"""Receipts and near misses, as `verify` and `ask` print them."""

from typing import TYPE_CHECKING

from antibody.cli import output
from antibody.cli.output import Styled
from antibody.core.text import one_line

if TYPE_CHECKING:
    from antibody.evidence.quotes.receipts import Nearest, Receipt


def show_source(receipt: "Receipt", indent: str = "  ") -> None:
    output.say(indent, receipt.label)
    place = f"{receipt.id}, characters {receipt.start:,} to {receipt.end:,}"
    output.say(indent, Styled(" · ".join(filter(None, (place, receipt.url))), "dim"))


def show_receipt(receipt: "Receipt") -> None:
    before, text, after = (
        one_line(each, 2000) for each in (receipt.before, receipt.text, receipt.after)
    )
    output.say(
        "  ", Styled(f"{before} ", "dim"), Styled(f"⟦{text}⟧", "bold"), Styled(f" {after}", "dim")
    )
    show_source(receipt)


def show_nearest(nearest: "Nearest") -> None:
    """Marked as `git diff --word-diff` does, so that it reads without colour."""
    parts: list[str | Styled] = []
    for piece in nearest.marked:
        if piece.mark == "same":
            parts.append(piece.text)
        elif piece.mark == "quoted":
            parts.append(Styled(f" [-{piece.text.strip()}-]", "red"))
        else:
            parts.append(Styled(f" {{+{piece.text.strip()}+}}", "green"))
    output.say("  Nearest passage, with [-the quote's words-] and {+the document's+}:")
    output.say("   ", *parts)
    show_source(nearest)
