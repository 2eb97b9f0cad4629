import pytest


@pytest.fixture
def repository(project):
    project.git("init", "--initial-branch", "main")
    project.run("init")
    return project


def findings(project, *arguments):
    result = project.run("doctor", "--json", *arguments)
    return result.code, [(each["level"], each["check"]) for each in result.json["findings"]]


def test_a_sound_workspace_has_no_findings(repository):
    tests = {"hit": ["A refund!"], "pass": ["Let me look."]}
    repository.add_pattern("refund", status="calibrating", tests=tests)
    repository.run("verdict", repository.add_trace("Hi", "Hello"), "ok")
    repository.git("add", ".")
    assert findings(repository) == (0, [])


@pytest.mark.parametrize("tests", [{"hit": ["money back"]}, {"pass": ["no refund"]}])
def test_a_patterns_own_tests_are_run(repository, tests):
    repository.add_pattern("refund", status="calibrating", tests=tests)
    assert findings(repository) == (2, [("error", "tests")])


def test_a_watching_judge_needs_a_model_and_its_tests_are_not_passed_unrun(repository):
    body = "## Judge prompt\n\nRude?\n"
    repository.add_pattern({"type": "judge"}, body=body, tests={"pass": ["Hello"]})
    assert findings(repository) == (0, [("warning", c) for c in ("models", "tests", "calibration")])


def test_scores_go_stale_when_the_checker_changes(repository):
    path = repository.add_pattern("refund", status="calibrating")
    repository.run("verdict", repository.add_trace("Hi", "A refund."), "bad", "--fm", "FM-001")
    repository.run("calibrate", "--write")
    assert findings(repository) == (0, [])
    path.write_bytes(path.read_bytes().replace(b"pattern: refund", b"pattern: money"))
    assert findings(repository) == (0, [("warning", "calibration")])


def test_fix_clears_markers_and_torn_lines_and_keeps_every_verdict(repository):
    for reply in ("One", "Two"):
        repository.run("verdict", repository.add_trace("Hi", reply), "ok")
    [path] = repository.workspace.verdicts.files()
    ours, theirs = path.read_bytes().splitlines(keepends=True)
    misspelt = ours.replace(b'"ok"', b'"okay"')
    conflict = b"<<<<<<< HEAD\n" + ours + b"=======\n" + theirs + b">>>>>>> other\n"
    path.write_bytes(conflict + misspelt + b'{"trace": "tr-')

    assert findings(repository) == (2, [("error", "verdicts")] * 5)
    assert findings(repository, "--fix") == (2, [("error", "verdicts")])
    assert path.read_bytes() == ours + theirs + misspelt
    assert b'{"trace": "tr-' in (repository.root / "recovered" / path.name).read_bytes()


@pytest.mark.parametrize(
    "name", ["registry/FM-001-a.md", "cases/a.json", "sources/trusted/a.jsonl"]
)
def test_conflict_markers_elsewhere_are_left_to_a_person(repository, name):
    repository.write(f".antibody/{name}", "<<<<<<< HEAD\n=======\n>>>>>>> other\n")
    result = repository.run("doctor", "--fix")
    assert result.code == 2
    assert name in result.out


def test_a_staged_trace_is_unstaged_but_a_committed_one_is_only_reported(repository):
    trace = repository.add_trace("Hi", "Hello")
    repository.git("add", "--force", ".antibody/traces")
    assert findings(repository) == (2, [("error", "staged-traces")])
    assert findings(repository, "--fix") == (0, [])
    assert trace in repository.workspace.traces

    repository.git("add", "--force", ".antibody/traces")
    repository.git("commit", "--message", "Oops")
    assert findings(repository, "--fix") == (2, [("error", "staged-traces")])
    repository.run("init", "--track-traces")
    assert findings(repository) == (0, [])


def test_a_copied_pattern_must_not_keep_its_uid(repository):
    for identifier in ("FM-001", "FM-002"):
        repository.add_pattern("refund", id=identifier, uid="aaaa1111", status="calibrating")
    assert findings(repository) == (2, [("error", "duplicate-id")])


@pytest.mark.parametrize(
    "section",
    [
        {"scan": {"concurrency": 0}},
        {"models": {"effort": "huge"}},
        {"calibrate": {"min_precision": "high"}},
        {"gate": {"deadline_seconds": -1}},
    ],
)
def test_an_invalid_setting_is_an_error_and_hides_nothing(project, section):
    project.configure(**section)
    project.write(".antibody/registry/FM-001-broken.md", "No front matter.")
    assert findings(project) == (2, [("error", "config"), ("error", "patterns")])


def test_a_misspelt_setting_is_named_and_other_keys_are_allowed(project):
    project.configure(models={"jugde": "openai/x"}, limit={}, owner="Mira")
    assert findings(project) == (0, [("warning", "config")] * 2)
    assert "Did you mean models.judge?" in project.run("doctor").out


def test_the_command_given_for_committed_text_works(repository):
    repository.write(".antibody/scans/old.json", "{}")
    repository.git("add", "--force", ".")
    repository.git("commit", "-m", "Add")
    message = repository.run("doctor", "--json").json["findings"][0]["message"]
    assert "--track-traces" not in message
    repository.git("-C", ".antibody", *message.split("`")[1].split()[1:])
    assert findings(repository)[0] == 0
