import threading
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.courtlistener import API, Service


class PagedService(Service):
    """Three decisions, two to a page. `faults` holds replies to give first, by path."""

    def __init__(self):
        super().__init__()
        self.faults, self.lookups = {}, []

    def cluster(self, number):
        return {
            "id": number,
            "case_name": f"Ames v. Number{number}",
            "date_filed": f"200{number}-05-06",
            "absolute_url": f"/opinion/{number}/ames/",
            "citations": [{"volume": 900, "reporter": "U.S.", "page": f"{number}0", "type": 1}],
            "docket": f"{self.url}{API}dockets/{number}/",
            "sub_opinions": [f"{self.url}{API}opinions/{number}{kind}/" for kind in (2, 1)],
        }

    def answer(self, method, path, query):
        if self.faults.get(path):
            return self.faults[path].pop(0)
        if path == "clusters/":
            numbers, following = (
                ([3], None) if "cursor" in query else ([1, 2], "clusters/?cursor=x")
            )
            results = [self.cluster(each) for each in numbers]
            return 200, {"next": following and self.url + API + following, "results": results}, {}
        if path == "citation-lookup/":
            return 200, self.lookups, {}
        if path.startswith("dockets/"):
            return 200, {"court_id": "ca2"}, {}
        if path.endswith("2/"):
            return (
                200,
                {"type": "040dissent", "html_with_citations": "", "plain_text": "I differ."},
                {},
            )
        html = '<p>The writ <span class="star-pagination">*11</span> must issue.</p>'
        return 200, {"type": "020lead", "html_with_citations": html, "plain_text": ""}, {}


@pytest.fixture
def service(monkeypatch):
    with PagedService().in_use(monkeypatch) as server:
        server.waits = []
        monkeypatch.setattr("time.sleep", server.waits.append)
        yield server


def fetch(project, *arguments, env=None):
    command = ("sources", "fetch", "courtlistener", "--per-minute", 99, "--json")
    return project.run(*command, *arguments, env=env)


def test_a_court_is_fetched_page_by_page(project, service):
    result = fetch(project, "--court", "scotus", "--since", "2001-01-01", "--until", "2003-12-31")
    assert (result.code, result.json["added"], result.json["complete"]) == (0, 3, True)
    assert service.requests[0][1] == {
        "docket__court": "scotus",
        "date_filed__gte": "2001-01-01",
        "date_filed__lte": "2003-12-31",
        "order_by": "id",
    }
    verified = project.run(
        "verify", "--quote", "The writ must issue.", "--source", "900 U.S. 30", "--json"
    )
    receipt = verified.json["receipt"]
    assert (receipt["court"], receipt["date"]) == ("scotus", "2003-05-06")
    assert receipt["url"] == "https://www.courtlistener.com/opinion/3/ames/"
    assert receipt["after"] == "\n\n[dissent]\n\nI differ."


def test_a_long_rate_limit_stops_the_run_and_the_next_resumes(project, service):
    until = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    service.faults["opinions/31/"] = [(429, {"wait_until": until}, {})]
    stopped = fetch(project, "--court", "scotus")
    assert (stopped.code, stopped.json["added"], stopped.json["complete"]) == (2, 2, False)
    assert "--max-wait" in stopped.err
    service.requests.clear()
    assert fetch(project, "--court", "scotus").json["ids"] == ["courtlistener-3"]
    assert [path for path, _ in service.requests] == ["clusters/", "opinions/32/", "opinions/31/"]


def test_a_limit_resumes_without_fetching_anything_twice(project, service):
    runs = [fetch(project, "--court", "scotus", "--limit", 1).json["ids"] for _ in range(4)]
    assert runs == [["courtlistener-1"], ["courtlistener-2"], ["courtlistener-3"], []]
    assert sum(path.startswith("opinions") for path, _ in service.requests) == 6


def test_short_limits_and_outages_are_waited_out(project, service):
    service.faults["clusters/"] = [(429, {}, {"Retry-After": "7"}), (429, [], {}), (503, {}, {})]
    assert fetch(project, "--court", "scotus").json["added"] == 3
    assert service.waits == [7, 60, pytest.approx(2, abs=0.5)]


def test_requests_are_paced(project, service):
    result = fetch(project, "--court", "scotus", "--per-minute", 5)
    assert len(service.waits) == result.json["requests"] - 5 == 3


def test_a_merged_opinion_is_followed_and_a_removed_one_is_named(project, service):
    service.faults["opinions/11/"] = [(301, {}, {"Location": f"{API}opinions/91/"})]
    service.faults["opinions/21/"] = [(410, {}, {})]
    result = fetch(project, "--court", "scotus")
    assert (result.code, result.json["ids"]) == (2, ["courtlistener-1", "courtlistener-3"])
    assert "Number2" in result.err


def test_a_citation_must_be_the_page_on_which_a_case_starts(project, service):
    service.lookups = [
        {
            "citation": "900 US 10",
            "normalized_citations": ["900 U.S. 10"],
            "status": 200,
            "clusters": [service.cluster(1)],
        },
        {"citation": "900 U.S. 25", "status": 200, "clusters": [service.cluster(2)]},
        {"citation": "1 U.S. 200", "status": 404, "clusters": []},
    ]
    result = fetch(project, "--citation", "900 US 10; 900 U.S. 25; 1 U.S. 200")
    assert result.json["names"] == ["Ames v. Number1, 900 U.S. 10 (ca2 2001-05-06)"]
    inside, absent = result.json["problems"]
    assert "inside Ames v. Number2, 900 U.S. 20" in inside
    assert "not in CourtListener's database" in absent


def test_the_token_goes_to_no_other_server(project, service):
    with Service() as other:
        threading.Thread(target=other.serve_forever, args=(0.01,), daemon=True).start()
        service.faults["clusters/"] = [
            (200, {"results": [], "next": f"{other.url}{API}clusters/"}, {})
        ]
        result = fetch(project, "--court", "scotus")
        other.shutdown()
    assert (result.code, "another server" in result.err, other.requests) == (2, True, [])


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (("--court", "scotus"), {"COURTLISTENER_TOKEN": ""}, "needs an API token"),
        (("--court", "scotus"), {"COURTLISTENER_TOKEN": "wrong"}, "refused the token"),
        (("--court", "scotus"), {"COURTLISTENER_URL": "nonsense"}, "not a web address"),
        ((), {}, "--court"),
    ],
)
def test_a_bad_setup_names_its_cause(project, service, arguments, env, cause):
    result = fetch(project, *arguments, env=env)
    assert (result.code, cause in result.err) == (2, True)
