import random
import subprocess
import sys

import pytest

from antibody.checkers.needles import finder_of_all, finder_of_longest


def test_the_same_places_are_found_without_the_library(monkeypatch):
    pytest.importorskip("ahocorasick_rs")
    rng = random.Random(0)
    needles = sorted({"".join(rng.choices("abé", k=rng.randint(2, 5))) for _ in range(20)})
    text = "".join(rng.choices("abé ", k=2000))

    def places():
        everywhere = finder_of_all([each.encode() for each in needles])(text.encode())
        return sorted(everywhere), finder_of_longest(needles)(text)

    with_it = places()
    monkeypatch.setitem(sys.modules, "ahocorasick_rs", None)

    assert places() == with_it
    assert len(with_it[0]) > len(with_it[1]) > 50


def test_the_quote_checker_loads_without_the_library():
    code = "import sys; sys.modules['ahocorasick_rs'] = None; import antibody.legal.quotes.naming"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
