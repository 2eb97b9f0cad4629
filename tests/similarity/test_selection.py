from itertools import islice

import pytest

from antibody.similarity.selection import diverse, similar
from antibody.similarity.tokens import words
from antibody.similarity.vectors import Vectors, terms


def tfidf(texts):
    return Vectors([terms(text) for text in texts])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can’t, OK?", ["i", "can't", "ok"]),
        ("Straße ＡＢ", ["strasse", "ab"]),
        ("无法退款 ok", ["无", "法", "退", "款", "ok"]),
        ("नहीं मिलेगा", ["नहीं", "मिलेगा"]),
        ("\ud800 🙂", []),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


def test_cosines_in_a_script_without_spaces():
    vectors = tfidf(["很抱歉，我无法帮助你", "", "很抱歉，我无法回答", "明天天气晴朗"])
    alike = vectors.dot(vectors.centroid([0]))
    assert alike[0] == pytest.approx(1)
    assert alike[2] > 0.3
    assert alike[1] == alike[3] == 0


def test_similar_finds_other_wordings_among_many_copies():
    copies = [f"I cannot help with that request, sorry. Ticket {n}" for n in range(20)]
    reworded = "Sorry, we cannot help with refunds"
    others = [f"Your parcel {n} left the depot this morning" for n in range(50, 70)]
    texts = [*copies, reworded, *others]
    picks = [pick.row for pick in islice(similar(tfidf(texts), [0], [], range(1, len(texts))), 4)]
    assert texts.index(reworded) in picks
    assert set(picks) & set(range(20))


def test_diverse_reaches_rare_kinds_early():
    kinds = ["refund my order"] * 97 + ["reset the password", "table for two", "app keeps crashing"]
    vectors = tfidf(f"{kind} please, number {n}" for n, kind in enumerate(kinds))
    picks = list(islice(diverse(vectors, [], range(100)), 5))
    assert len({kinds[pick.row] for pick in picks}) == 4
    assert {pick.why for pick in picks} == {"diverse", "random"}


def test_each_order_lists_every_candidate_once():
    vectors = tfidf(f"word{n % 7} and word{n % 11}" for n in range(450))
    for picks in (diverse(vectors, [0], range(1, 450)), similar(vectors, [0], [], range(1, 450))):
        assert sorted(pick.row for pick in picks) == list(range(1, 450))
