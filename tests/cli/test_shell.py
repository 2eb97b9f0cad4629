import subprocess
import sys

import pytest

from antibody.cli.table import COMMANDS
from antibody.core.version import VERSION
from tests.support.project import ANTIBODY


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(project, name):
    result = project.run(name, "--help")
    assert result.code == 0
    assert result.out.startswith(f"Usage: antibody {name}")


def test_version(project):
    assert project.run("version").out == project.run("--version").out == f"antibody {VERSION}\n"
    assert project.run("version", "--json").json["version"] == VERSION


@pytest.mark.parametrize(
    ("arguments", "says"),
    [(["scna"], "Did you mean `antibody scan`"), (["scan", "--nope"], "antibody scan --help")],
)
def test_bad_usage_exits_2_in_two_lines(project, arguments, says):
    result = project.run(*arguments)
    assert (result.code, result.out) == (2, "")
    assert says in result.err
    assert len(result.err.splitlines()) <= 2


def test_start_up_imports_nothing_heavy():
    script = (
        "import sys; from antibody.cli.main import run; run(['--help']); run(['version']);"
        "print(*sys.modules, file=sys.stderr)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "antibody.cli.main" in loaded.split()
    assert not {"typer", "numpy", "anthropic", "starlette", "yaml", "regex", "rich"} & set(
        loaded.split()
    )


def test_control_characters_never_reach_the_terminal(project):
    project.add_pattern("bell.*")
    trace = project.add_trace(
        "Hi", "bell\x07 \x1b]0;title\x07 \x9b2J \u202e\r!", meta={"a": "\x1b"}
    )
    for arguments in (["show", trace], ["scan"], ["queue"], ["show", trace, "--json"]):
        printed = project.run(*arguments).out
        assert trace in printed
        assert not set("\x07\x1b\x9b\u202e\r") & set(printed)


def test_wildcards_are_expanded_in_paths_only(project):
    for name in "ab":
        project.write(f"{name}.json", [{"role": "user", "content": name}])
    trace, _ = project.run("import", "*.json", "--json").json["ids"]
    recorded = project.run("verdict", trace, "bad", "--note", "*.json", "--json").json
    assert recorded["note"] == "*.json"
    assert project.run("import", "*.jsonl").code == 2


def test_a_console_that_is_not_utf8(project):
    trace = project.add_trace("Где заказ?", "在路上 🚲")
    result = project.spawn("show", trace, env={"PYTHONIOENCODING": "cp1252"})
    assert result.code == 0
    assert "在路上 🚲" in result.out


@pytest.mark.parametrize(("reply", "code"), [("refund", 1), ("hello", 0)])
def test_a_closed_pipe_keeps_the_exit_code(project, reply, code):
    project.add_pattern("refund")
    project.add_trace("Hi", reply)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*ANTIBODY, "scan"], cwd=project.path, **pipes) as process:
        process.stdout.close()
        errors = process.stderr.read()
    assert process.returncode == code
    assert b"Error" not in errors


@pytest.mark.parametrize(("typed", "offer"), [("sc", "scan"), ("scan --sa", "--sarif")])
def test_shell_completion(project, typed, offer):
    env = {
        "_ANTIBODY_COMPLETE": "complete_bash",
        "COMP_WORDS": f"antibody {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert offer in project.run(env=env).out.split()


def test_help_opens_with_the_loop_in_the_order_that_it_is_run(project):
    title, *rows = project.run("--help").out.split("\n\n")[2].splitlines()
    assert title == "The loop:"
    names = " ".join(row.split()[0] for row in rows)
    assert names == "init import review distill calibrate patterns scan"
