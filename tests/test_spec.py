"""The files that antibody really writes, against spec/."""

import hashlib
import json
import re
import shutil
import unicodedata
from pathlib import Path

import frontmatter
import jsonschema
import pytest

ROOT = Path(__file__).parents[1]


def validator(name):
    schema = json.loads((ROOT / "spec" / f"{name}.schema.json").read_bytes())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def example_in(name):
    page = (ROOT / "spec" / f"{name}.md").read_text(encoding="utf-8")
    language, text = re.search(r"```(\w+)\n(.*?)```", page, re.DOTALL).groups()
    return json.loads(text) if language == "json" else frontmatter.loads(text).metadata


def records(root):
    lines = (line for path in root.glob("verdicts/*") for line in path.read_bytes().splitlines())
    return {
        "trace": [json.loads(path.read_bytes()) for path in root.glob("traces/*.json")],
        "verdict": [json.loads(line) for line in lines],
        "pattern": [frontmatter.load(path).metadata for path in root.glob("registry/*.md")],
        "case": [json.loads(path.read_bytes()) for path in root.glob("cases/*.json")],
    }


@pytest.fixture
def example(project):
    shutil.copytree(ROOT / ".antibody.example", project.root, dirs_exist_ok=True)
    return project


def test_the_schema_allows_a_plugins_checker(project):
    project.add_pattern({"type": "too-long", "most": 10})
    [pattern] = records(project.root)["pattern"]
    validator("pattern").validate(pattern)
    assert not validator("pattern").is_valid(pattern | {"checker": {"type": 3}})


def test_the_example_workspace_loads_and_scans(example):
    assert example.run("doctor").code == 0
    [result] = example.run("scan", "--json").json["results"]
    assert sorted(hit["state"] for hit in result["hits"]) == ["known", "known", "new"]


def test_what_the_commands_write_fits_the_schemas(example):
    meta = {"conversation_id": "c1"}
    example.add_trace("Hi", "Calm down.", meta=meta)
    trace = example.add_trace("Hi", "Calm down.", "No", "Bye.", meta=meta)
    example.write("draft.txt", "Have a full refund.")
    for arguments, code in (
        (["verdict", trace, "ok", "--fm", "FM-001", "--via", "spot-check"], 0),
        (["verdict", "--undo"], 0),
        (["verdict", trace, "bad", "--note", "rude", "--quote", "Calm down"], 0),
        (["distill"], 0),
        (["calibrate", "--write"], 0),
        (["keep", trace, "--yes"], 0),
        (["init", "--pack", "legal"], 0),
        (["gate", "draft.txt"], 1),
    ):
        assert example.run(*arguments).code == code

    written = records(example.root)
    for name, found in written.items():
        for record in [*found, example_in(name)]:
            validator(name).validate(record)
        assert not validator(name).is_valid({})
    assert {"supersedes", "superseded_by", "draft"} <= {
        k for each in written["trace"] for k in each
    }
    assert {"span", "retracts", "fm_uid", "via"} <= {k for each in written["verdict"] for k in each}


def test_the_hashes_can_be_computed_from_the_spec_alone(example):
    def digest(text):
        return hashlib.sha256(text.encode()).hexdigest()

    def compact(value):
        text = json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False)
        return re.sub(r"(?<=\d)\.0(?=[,}\]])", "", text)

    def keyed(message):
        text = re.sub(r"\r\n?", "\n", message["content"].strip(" \t\n\r\f\v"))
        text = compact(json.loads(text)) if message["role"] == "tool" else text
        text = unicodedata.normalize("NFC", text.replace("\x01", "\x01\x01"))
        return f"{message['role']}\0{text}"

    example.add_trace(" Cafe\u0301\r\n🚲 ", ("tool", '{"b": 1.50, "a": "\\u00e9"}'))
    example.add_trace("Nothing to ignore", "here")
    example.add_trace("A boundary\x01assistant\0in the text", "here")
    written = records(example.root)
    for trace in [*written["trace"], example_in("trace")]:
        parts = (f"{each['role']}\0{each['content']}" for each in trace["messages"])
        assert trace["id"] == "tr-" + digest(unicodedata.normalize("NFC", "\x01".join(parts)))[:12]
        assert trace["key"] == "k-" + digest("\x01".join(map(keyed, trace["messages"])))[:32]
    [pattern] = [each for each in written["pattern"] if "calibration" in each]
    assert pattern["calibration"]["checker"] == digest(compact([pattern["checker"], ""]))[:12]
