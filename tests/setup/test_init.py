import pytest

from tests.support.project import Project


@pytest.fixture
def bare(tmp_path):
    project = Project(tmp_path / "my projét")
    project.path.mkdir()
    project.git("init", "--initial-branch", "main")
    return project


def test_without_a_workspace_a_command_says_how_to_make_one(bare):
    for arguments in (["scan"], ["scan", "--workspace", "."], ["--workspace", "nope", "status"]):
        result = bare.run(*arguments)
        assert result.code == 2
        assert "antibody init" in result.err


def test_init_can_be_run_again(bare):
    assert ".antibody/config.json" in bare.run("init", "--json").json["created"]
    bare.configure(scan={"concurrency": 2})
    assert bare.run("init", "--json").json["created"] == []
    assert bare.workspace.config.values == {"version": 1, "scan": {"concurrency": 2}}
    assert "union" in bare.git("check-attr", "merge", ".antibody/verdicts/a.jsonl")


@pytest.mark.parametrize("track", [False, True])
def test_traces_are_committed_only_on_request(bare, track):
    bare.write(".antibody/.gitignore", "traces/\n")
    bare.run("init")
    result = bare.run("init", *["--track-traces"] * track)
    trace = bare.add_trace("Hi", "Hello")
    bare.git("add", ".antibody")
    assert (trace in bare.git("ls-files")) is track
    assert ("personal data" in result.err) is track


def test_the_workspace_can_be_named_by_flag_or_variable(bare, tmp_path):
    elsewhere = tmp_path / "evals"
    bare.run("init", "--workspace", elsewhere)
    for result in (
        bare.run("status", "--json", "--workspace", elsewhere),
        bare.run("--workspace", elsewhere, "--json", "status"),
        bare.run("status", "--json", env={"ANTIBODY_WORKSPACE": str(elsewhere)}),
    ):
        assert result.json["workspace"] == str(elsewhere)


@pytest.mark.parametrize(
    ("config", "says"),
    [
        ('{"version": 99}', "Upgrade antibody"),
        ('{\n"scan": }', "config.json:2"),
        ("[]", "one JSON object"),
        ('{"limits": {"rule_seconds": "soon"}}', "limits.rule_seconds"),
    ],
)
def test_a_config_that_cannot_be_used_is_refused(project, config, says):
    project.write(".antibody/config.json", config)
    result = project.run("status")
    assert result.code == 2
    assert says in result.err


def test_status_leads_through_the_loop(project):
    def advice():
        return project.run("status", "--json").json["next"]

    assert "antibody import" in advice()
    trace = project.add_trace("Hi", "I will refund you.")
    assert "antibody review" in advice()
    project.run("verdict", trace, "bad")
    assert "antibody distill" in advice()
    project.add_pattern("refund", status="calibrating", examples=[{"trace": trace}])
    assert "answer the questions in `antibody review`" in advice()
    project.add_pattern("refund", examples=[{"trace": trace}])
    assert "antibody scan PATH" in advice()


def test_status_asks_for_a_scan_before_the_questions_about_a_judge(project):
    project.add_trace("Hi", "I will refund you.")
    project.add_pattern({"type": "judge"}, status="calibrating", body="## Judge prompt\n\nRude?\n")
    assert "`antibody scan`" in project.run("status", "--json").json["next"]
