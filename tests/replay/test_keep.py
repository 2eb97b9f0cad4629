import json

import pytest

from antibody.replay.masking import Masker


def kept(project):
    [path] = (project.root / "cases").glob("*.json")
    return json.loads(path.read_bytes())


@pytest.mark.parametrize(
    "secret",
    [
        "ana.b+shop@mail.example.co.uk",
        "ольга@пример.рф",
        "+44 20 7946 0958",
        "(415) 555-0132",
        "415.555.0132",
        "555-0132",
        "4155550132",
        "020 7946 0958",
        "06 12 34 56 78",
        "4111 1111 1111 1111",
        "4111-1111-1111-1111",
        "3782 822463 10005",
        "4111111111111111",
        "DE89 3704 0044 0532 0130 00",
        "sk-ant-" + "api03-abcdefghijklmnop1234",
        "AKIA" + "ABCDEFGHIJKLMNOP",
        "ghp_" + "abcdefghijklmnop1234",
        "-----BEGIN RSA PRIVATE" + " KEY-----\\nabc\\ndef\\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_contact_details_and_keys_are_masked(secret):
    masked = Masker().mask(f'Use {secret}, or {{"note":"try\\n{secret}"}}.')
    kind = masked[5 : masked.index("-1]")]
    assert masked == f'Use [{kind}-1], or {{"note":"try\\n[{kind}-1]"}}.'


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("password: hunter22", "password: [key-1]"),
        ('{"api_key":"abcdef123"}', '{"api_key":"[key-1]"}'),
        ("postgres://app:s3cret@db/x", "postgres://app:[key-1]@db/x"),
        ("a@example.com, b@example.com, a@example.com", "[email-1], [email-2], [email-1]"),
    ],
)
def test_only_the_value_is_masked(text, masked):
    assert Masker().mask(text) == masked


def test_what_an_agent_needs_is_left_alone():
    text = "Order 48213 of 2026-03-01 (01.03.2026), $1,299.00, v1.2.3, 347 U.S. 483, token expired."
    assert Masker().mask(text) == text


def test_nothing_is_saved_without_approval(project):
    trace = project.add_trace("I am ana@example.com", "I will refund you.")
    unanswered = project.run("keep", trace)
    assert unanswered.code == 2
    assert "--yes" in unanswered.err
    assert "I am [email-1]" in unanswered.out
    assert "Nothing was saved" in project.run("keep", trace, stdin="n\n").out
    assert project.run("keep", trace, "--dry-run", "--json").json["saved"] is False
    assert not (project.root / "cases").exists()

    assert project.run("keep", trace, stdin="y\n").code == 0
    assert kept(project)["messages"] == [{"role": "user", "content": "I am [email-1]"}]


@pytest.mark.parametrize("pointer", ["pattern", "span", "line"])
def test_the_case_ends_with_the_request_that_drew_the_bad_reply(project, pointer):
    call, result = ("assistant", "[tool_call] look({})"), ("tool", "none")
    later = [("user", "Thanks"), ("assistant", "Bye")]
    trace = project.add_trace(
        "Hi", "Hello", "Money?", call, result, ("assistant", "I will refund you."), *later
    )
    if pointer == "pattern":
        project.add_pattern("refund")
    if pointer == "span":
        project.run("verdict", trace, "bad", "--quote", "refund", "--note", "no check")
    assert project.run("keep", trace, "--yes", *["--line", 6] * (pointer == "line")).code == 0
    assert [each["content"] for each in kept(project)["messages"]] == ["Hi", "Hello", "Money?"]


def test_a_case_edited_by_hand_is_not_overwritten(project):
    trace = project.add_trace("I am Ana", "Hello")
    project.run("keep", trace, "--yes")
    assert project.run("keep", trace, "--yes").code == 0
    path = project.root / "cases" / f"{trace}.json"
    path.write_bytes(path.read_bytes().replace(b"Ana", b"someone"))
    assert "--force" in project.run("keep", trace, "--yes").err
    assert "someone" in kept(project)["messages"][0]["content"]


def test_a_reply_with_no_request_cannot_be_kept(project):
    result = project.run("keep", project.add_trace(("assistant", "Hello")), "--yes")
    assert result.code == 2
    assert "nothing to replay" in result.err
