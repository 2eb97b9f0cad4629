import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from antibody.core.pattern import Example, Pattern
from antibody.workspace.pattern_files import parse_pattern, render_pattern

BY_HAND = """\
---
# Agreed at the workshop meeting.
id: FM-001
uid: 12e45678
name: makes-a-guarantee
status: watching  # since March
owner: support
examples:
- trace: tr-000000000001  # the first one
  note: no
  ticket: 7
checker:
  type: rule
  pattern: '\\bI guarantee\\b'  # keep it narrow
  role: assistant
# Scores go below.
---

## Description

Gives its word.

```
## Not a section
```

## History

Written by hand.
"""


def save(project, data):
    return project.write(".antibody/registry/FM-001-makes-a-guarantee.md", data)


@pytest.mark.parametrize(
    "data",
    [
        BY_HAND.encode("utf-8-sig"),
        BY_HAND.replace("\n", "\r\n").encode(),
        BY_HAND.encode("utf-16"),
        ("\n" + BY_HAND.replace("---\n", "--- \n")).encode(),
    ],
)
def test_a_pattern_reads_the_same_however_it_was_saved(project, data):
    save(project, data)
    project.add_trace("Hi", "I guarantee it.")
    [row] = project.run("patterns", "--json").json["patterns"]
    assert (row["uid"], row["examples"][0]["note"]) == ("12e45678", "no")
    assert row["description"] == "Gives its word.\n\n```\n## Not a section\n```"
    assert project.run("scan").code == 1


def test_an_edit_touches_only_its_own_lines(project):
    path = save(project, codecs.BOM_UTF8 + BY_HAND.replace("\n", "\r\n").encode())
    registry = project.workspace.registry
    [pattern] = registry.load().all

    registry.update(
        pattern,
        {"checker": {**pattern.checker, "pattern": "\\bwe promise"}, "calibration": {"tpr": 0.5}},
        add_examples=[Example("tr-000000000001"), Example("tr-000000000002", "again: twice")],
    )

    expected = (
        BY_HAND.replace("'\\bI guarantee\\b'", "'\\bwe promise'")
        .replace("  role: assistant\n", "  role: assistant\ncalibration:\n  tpr: 0.5\n")
        .replace("ticket: 7\n", "ticket: 7\n- trace: tr-000000000002\n  note: 'again: twice'\n")
    )
    assert path.read_bytes() == codecs.BOM_UTF8 + expected.replace("\n", "\r\n").encode()


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("no front matter", "between two `---` lines"),
        (BY_HAND.replace("owner: support", "status: retired"), "status: is given twice"),
        (BY_HAND.replace("owner: support", "owner: a: b"), "line 7: is not valid YAML"),
        (BY_HAND.replace("owner: support", "a: &a [1]\nb: *a"), "alias"),
        (BY_HAND.replace("owner: support", "a: " + "[" * 40 + "]" * 40), "nested"),
        (BY_HAND.replace("owner: support", "<<<<<<< HEAD"), "conflict markers"),
        (BY_HAND + "x" * 1_100_000, "limits.pattern_file_mb"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_is_an_error_with_a_fix(project, text, says):
    path = save(project, text)
    result = project.run("patterns")
    assert result.code == 2
    assert path.name in result.err
    assert says in result.err


def test_a_yaml_tag_runs_no_code(project):
    marker = project.path / "ran"
    save(project, BY_HAND.replace("support", f"!!python/object/apply:os.mkdir ['{marker}']"))
    assert project.run("patterns").code == 0
    assert not marker.exists()


TEXT = st.text(st.characters(exclude_categories=["Cs"]), min_size=1)


@given(note=TEXT, rule=TEXT, description=st.sampled_from(["## Judge prompt", "```", "---", "a"]))
def test_any_text_survives_being_written_and_read(note, rule, description):
    pattern = Pattern(
        id="FM-001",
        name="anything",
        checker={"type": "rule", "pattern": rule},
        examples=(Example("tr-000000000001", note),),
        description=f"First.\n{description}\nLast.",
        judge_prompt="Is it rude?",
    )
    read = parse_pattern(render_pattern(pattern))
    assert (read.examples, read.checker) == (pattern.examples, pattern.checker)
    assert read.judge_prompt == pattern.judge_prompt
    assert read.description.split() == pattern.description.split()
