from playwright.sync_api import expect

from tests.support.browser import serious_violations
from tests.support.gating import BAD, GOOD, add_service

MEMO = (
    "🙂🙂 <img src=x onerror=alert(1)> See Gideon v. Wainwright, 372 U.S. 335 (1963). "
    "But see Miranda v. Arizona, 384 U.S. 463 (1966). "
    "Compare Fishman v. Delta Air Lines, Inc., 132 F.3d 138 (2d Cir. 1998)."
)
TRUSTED = [
    {"name": "Gideon v. Wainwright", "citations": ["372 U.S. 335"], "year": 1963},
    {"name": "Miranda v. Arizona", "citations": ["384 U.S. 436"], "year": 1966},
]


def trust(project):
    project.write("trusted.jsonl", TRUSTED)
    assert project.run("sources", "add", "trusted.jsonl", "--as", "trusted").code == 0


def check(page, text):
    page.get_by_label("May this go out?").fill(text)
    page.get_by_role("button", name="Check").click()


def test_cases_are_coloured_by_verdict_beside_the_score(project, service, serve, page):
    trust(project)
    project.add_pattern({"type": "citation"})
    add_service(project)
    page.goto(str(serve().base_url))

    check(page, MEMO)

    expect(page.locator("#decision")).to_contain_text("Block")
    expect(page.locator(".score")).to_contain_text("86 / 100")
    expect(page.locator(".draft mark.ok")).to_have_text("Gideon v. Wainwright, 372 U.S. 335 (1963)")
    expect(page.locator(".draft mark.bad")).to_contain_text("384 U.S. 463")
    expect(page.locator(".draft mark.warn")).to_contain_text("Fishman")
    expect(page.locator(".fix").first).to_contain_text("384 U.S. 436")
    expect(page.locator(".draft")).to_have_text(MEMO)
    expect(page.locator("#census")).to_contain_text("2 trusted")
    assert page.locator("main img").count() == 0
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert serious_violations(page) == []
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_memos_own_matter_is_labelled_and_not_green(project, serve, page):
    project.add_pattern({"type": "citation"})
    page.goto(str(serve().base_url))

    check(page, "Re: Okafor v. Brightline Freight\n\nThe hearing is on Monday.")

    expect(page.locator(".draft mark.info")).to_have_text("Okafor v. Brightline Freight")
    expect(page.locator(".badge.info")).to_contain_text("own matter, not checked")


def test_fever_comes_and_goes_and_an_edit_voids_the_approval(guarded, service, serve, page):
    add_service(guarded)
    service.fault = "garbage"
    page.goto(str(serve().base_url))

    check(page, GOOD)
    expect(page.locator("#decision")).to_contain_text("Hold for review")
    expect(page.locator("#fever")).to_contain_text("not JSON")

    service.fault = None
    check(page, GOOD)
    expect(page.locator("#decision")).to_contain_text("Approve")
    expect(page.locator("#fever")).to_have_count(0)

    page.get_by_label("May this go out?").fill(BAD)
    expect(page.locator("#decision")).to_have_count(0)


def test_a_cite_link_verifies_and_a_quote_gets_its_receipt(project, handbook, serve, page):
    trust(project)
    page.goto(f"{serve().base_url}?cite=Miranda+v.+Arizona,+384+U.S.+463")
    result = page.locator("#verify-result")
    expect(result.locator(".badge")).to_have_text("Mismatch")
    expect(result.locator(".fix")).to_contain_text("384 U.S. 436")

    page.get_by_label("Case, citation or document").fill("returns")
    page.get_by_label("Quotation from it").fill(
        "A helmet may not be returned once it has been sold"
    )
    page.get_by_role("button", name="Verify").click()
    expect(result.locator(".badge")).to_have_text("Rejected")
    expect(result.locator(".receipt del")).to_have_text("sold")
    expect(result.locator(".receipt ins")).to_contain_text("worn")
    expect(result.get_by_role("link")).to_have_text("Returns <b>policy</b>")

    page.reload()
    expect(result.locator(".badge")).to_have_text("Rejected")


def test_a_question_link_spends_only_when_asked(model, serve, page):
    page.goto(f"{serve().base_url}?q=Can+a+worn+helmet+be+returned")
    expect(page.locator(".passage")).to_contain_text("Keep your receipt")
    assert model.calls == []

    page.get_by_role("button", name="Ask").click()
    expect(page.locator(".claim mark")).to_contain_text("may not be returned")
    expect(page.locator(".claim")).to_contain_text("supported (model-assigned)")
    assert serious_violations(page) == []

    page.reload()
    expect(page.get_by_text("Stored answer")).to_be_visible()
    assert len(model.calls) == 1


def test_the_page_asks_for_the_token_and_keeps_it_out_of_the_address(guarded, serve, page):
    page.goto(f"{serve(token='s3cret').base_url}#verify")

    page.get_by_label("This server needs its token").fill("s3cret")
    page.get_by_role("button", name="Continue").click()
    expect(page.locator("#census")).to_contain_text("empty")
    page.get_by_role("tab", name="Verify").press("ArrowLeft")
    check(page, BAD)

    expect(page.locator("#decision")).to_contain_text("Block")
    assert "s3cret" not in page.url
