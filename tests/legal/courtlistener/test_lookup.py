import shutil

import pytest

from tests.support.courtlistener import StrictService
from tests.support.filings import CITE, UNLISTED, set_up_firm

LEAD = "<p>A pilot answers for the tide. <span>*350</span> He must sound the channel twice.</p>"
OPINIONS = {"020lead": LEAD, "040dissent": "<p>No pilot can know the sea.</p>"}
CASES = (
    ("Zed v. Yarrow Marine", "12 F.3d 345", 1990, OPINIONS),
    ("Louis v. Buckeye", "20 F.3d 150", 1994, {}),
    ("Fell v. Parke", "20 F.3d 150", 1994, {}),
    (
        "Ames v. Coldwater Dock Co.",
        "880 U.S. 20",
        1980,
        {"010combined": "<p>A dock must be lit by night.</p>"},
    ),
)
VARGHESE = "Varghese v. China Southern Airlines, 925 F.3d 1339 (11th Cir. 2019)"


@pytest.fixture
def service(project, monkeypatch):
    set_up_firm(project)
    with StrictService(*CASES).in_use(monkeypatch) as server:
        monkeypatch.setattr("antibody.net.FIRST_WAIT_SECONDS", 0.001)
        yield server


def gate(project, text, env=None):
    return project.run("gate", "-", "--json", stdin=text, env=env).json


def reasons(result):
    return " ".join(each["reason"] for each in result["findings"])


def test_it_is_off_without_a_token(project, service):
    result = gate(project, f"See {UNLISTED}.", {"COURTLISTENER_TOKEN": ""})
    assert (result["decision"], service.requests) == ("HOLD_FOR_REVIEW", [])


def test_only_unlisted_citations_are_sent_and_only_once(project, service):
    text = f"Our client Marisol was towed. {UNLISTED}; {CITE}. Zed, 12 F.3d at 351."
    for _ in range(2):
        result = gate(project, text)
        assert result["decision"] == "APPROVE"
    assert service.requests == [("citation-lookup/", {"text": "12 F.3d 345"})]
    zed = result["authorities"][0]
    assert (zed["exists"], zed["mentions"], zed["checks"]["court"]) == (True, 2, "not_checked")
    assert zed["url"] == "https://www.courtlistener.com/opinion/0/case/"
    shutil.rmtree(project.root / "cache")
    assert (gate(project, text)["decision"], len(service.requests)) == ("APPROVE", 2)


def test_what_is_found_is_compared_and_what_is_not_is_held(project, service):
    expected = {
        "Zed v. Yarrow Marine, 12 F.3d 345 (2d Cir. 1991)": ("BLOCK", "1990, not 1991"),
        "Okafor v. Brightline, 12 F.3d 345 (2d Cir. 1990)": ("BLOCK", "is Zed v. Yarrow Marine"),
        "Zed v. Yarrow Marine, 12 F.3d 348 (2d Cir. 1990)": ("HOLD_FOR_REVIEW", "no case starts"),
        "Fell v. Parke, 20 F.3d 150 (1st Cir. 1994)": ("HOLD_FOR_REVIEW", "more than one"),
        "Okafor v. Brightline, 30 F.3d 1 (1st Cir. 1994)": ("HOLD_FOR_REVIEW", "does not have"),
    }
    for citation, (decision, reason) in expected.items():
        result = gate(project, f"See {citation}.")
        assert (result["decision"], reason in reasons(result)) == (decision, True), citation
        assert result["authorities"][0]["status"] != "fabricated"


def test_an_opinion_is_fetched_once_for_its_quotations(project, service):
    expected = {
        f"He “must sound the channel twice.” {UNLISTED}.": "APPROVE",
        f"He “must sound the channel thrice.” {UNLISTED}.": "BLOCK",
        f"“A pilot answers for the tide.” {UNLISTED}.": "HOLD_FOR_REVIEW",
        f"The court held that “[n]o pilot can know the sea.” {UNLISTED}.": "HOLD_FOR_REVIEW",
        "It “must be lit by night.” Ames v. Coldwater Dock Co., 880 U.S. 20 (1980).": "APPROVE",
    }
    assert {text: gate(project, text)["decision"] for text in expected} == expected
    assert sum(path.startswith("opinions/") for path, _ in service.requests) == 3
    verified = project.run("verify", "--quote", "sound the channel", "--source", UNLISTED)
    assert (verified.code, project.run("verify", UNLISTED).code) == (0, 0)


@pytest.mark.parametrize(
    ("fault", "fever", "cause"),
    [
        ((503, {}), True, "HTTP 503"),
        ((200, {"results": []}), True, "not as documented"),
        ((429, {"wait_util": "2999-01-01T00:00:00Z"}), True, "rate limit"),
        ((401, {}), False, "refused the token"),
    ],
)
def test_a_failure_holds_and_what_the_lists_know_still_blocks(
    project, service, fault, fever, cause
):
    service.fault = fault
    held, blocked = gate(project, f"See {UNLISTED}."), gate(project, f"See {UNLISTED}; {VARGHESE}.")
    assert (held["decision"], held["fever"], cause in reasons(held)) == (
        "HOLD_FOR_REVIEW",
        fever,
        True,
    )
    assert blocked["decision"] == "BLOCK"
    assert project.run("verify", UNLISTED).code == 2


def test_a_failure_is_not_cached_as_an_answer(project, service):
    service.fault = 503, {}
    gate(project, f"See {UNLISTED}.")
    service.fault = None
    assert gate(project, f"See {UNLISTED}.")["decision"] == "APPROVE"


def test_batches_stay_within_the_limits_and_a_pause_is_kept_across_runs(project, service):
    cites = "; ".join(f"{volume} F.2d 7" for volume in range(1, 261))
    first = gate(project, f"See {UNLISTED}; {cites}.")
    assert [form["text"].count(";") + 1 for _, form in service.requests] == [250, 11]
    assert "rate limit" in first["cause"]
    assert first["authorities"][-1]["exists"] is True
    assert "rate limit" in gate(project, "See 999 F.2d 7.")["cause"]
    assert len(service.requests) == 2
