import json
import re
import shutil
from pathlib import Path

import frontmatter
import pytest
import yaml

from antibody.setup import skills
from antibody.workspace.bundled import bundled

ROOT = Path(__file__).parents[2]
SKILLS = sorted(bundled("skills").glob("*/SKILL.md"))


@pytest.mark.parametrize("path", SKILLS, ids=lambda path: path.parent.name)
def test_a_skill_is_valid_and_carries_the_ground_rules(path):
    def ground_rules(file):
        return re.search(r"## Ground rules\n(.*?)\n##", frontmatter.load(file).content, re.S)[1]

    skill = frontmatter.load(path)
    assert set(skill.metadata) <= {"name", "description", "license"}
    assert skill["name"] == path.parent.name
    assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", skill["name"])
    assert 1 <= len(skill["description"]) <= 1024
    assert len(skill.content.splitlines()) < 500
    assert ground_rules(path) == ground_rules(SKILLS[0])


def test_install_updates_skills_but_keeps_edits(project, tmp_path, monkeypatch):
    def install(*arguments):
        rows = project.run("skills", "install", "--json", *arguments).json["skills"]
        return [each["state"] for each in rows]

    assert install() == ["installed"] * 2 * len(SKILLS)
    assert install() == ["unchanged"] * 2 * len(SKILLS)
    edited = project.write(".claude/skills/antibody-diagnose/SKILL.md", "Ours now.")

    newer = shutil.copytree(bundled("skills"), tmp_path / "newer")
    for path in newer.glob("*/SKILL.md"):
        path.write_bytes(path.read_bytes() + b"More.\n")
    monkeypatch.setattr(skills, "bundled", lambda name: newer)
    assert install() == ["kept"] + ["updated"] * (2 * len(SKILLS) - 1)
    assert edited.read_bytes() == b"Ours now."
    assert install("--force") == ["updated"] + ["unchanged"] * (2 * len(SKILLS) - 1)


def test_the_marketplace_offers_the_plugin_at_the_root():
    plugin = json.loads((ROOT / ".claude-plugin/plugin.json").read_bytes())
    [offered] = json.loads((ROOT / ".claude-plugin/marketplace.json").read_bytes())["plugins"]
    assert offered["name"] == plugin["name"]
    assert sorted((ROOT / offered["source"]).glob("skills/*/SKILL.md")) == SKILLS


def test_the_pre_commit_hook_fails_on_a_broken_pattern(project):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())
    arguments = hook["entry"].split()[1:]
    assert project.run(*arguments).code == 0
    path = project.add_pattern("(")
    assert re.search(hook["files"], path.relative_to(project.path).as_posix())
    assert project.run(*arguments).code == 2


def test_the_workflow_goes_to_the_top_of_the_repository_and_caches_answers(project):
    project.git("init", "--initial-branch", "main")
    project.root.rmdir()
    app = project.write("my app/x", "").parent
    assert project.run("init", "--ci", "github", cwd=app).code == 0
    path = project.path / ".github/workflows/antibody.yml"
    workflow = yaml.safe_load(path.read_bytes())
    assert workflow["env"]["ANTIBODY_WORKSPACE"] == "my app/.antibody"
    caches = [s for s in workflow["jobs"]["antibody"]["steps"] if "cache" in s.get("uses", "")]
    assert [each["with"]["path"] for each in caches] == ["my app/.antibody/cache"] * 2

    path.write_bytes(b"edited")
    project.run("init", "--ci", "github", cwd=app)
    assert path.read_bytes() == b"edited"
    assert project.run("init", "--ci", "jenkins").code == 2


@pytest.mark.parametrize(
    ("pack", "package"), [([], '"${'), (["--pack", "legal"], '"antibody-evals[legal] @ ${')]
)
def test_the_workflow_installs_the_extras_that_the_patterns_need(project, pack, package):
    project.run("init", "--ci", "github", *pack)

    workflow = yaml.safe_load((project.path / ".github/workflows/antibody.yml").read_bytes())
    [install] = [s for s in workflow["jobs"]["antibody"]["steps"] if "pip" in s.get("run", "")]
    assert install["run"].startswith(f"python -m pip install {package}ANTIBODY_SOURCE")


def test_a_workflow_with_nothing_to_replay_says_how_to_keep_a_case(project):
    assert "antibody keep" in project.run("init", "--ci", "github").out
    project.run("keep", project.add_trace("Hi", "I will refund you."), "--yes")
    assert "antibody keep" not in project.run("init", "--ci", "github").out


def test_init_says_that_it_set_up_a_workspace_only_the_first_time(project):
    assert "Set up .antibody" in project.run("init").out
    assert "Added these files" in project.run("init", "--ci", "github").out
