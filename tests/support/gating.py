"""A project whose patterns block, hold and call a service. Import the fixtures to use them."""

import json

import pytest

from antibody.gate.standin import StandIn

GOOD = "The notice was served on time."
BAD = "We guarantee a win."
DOUBTFUL = "This is a slam dunk."
SERVICE = {"type": "service", "name": "factcheck", "timeout": 20}


@pytest.fixture
def guarded(project):
    project.add_pattern("guarantee")
    project.add_pattern("slam dunk", id="FM-002", action="hold")
    return project


@pytest.fixture
def service(monkeypatch):
    with StandIn() as standin:
        monkeypatch.setenv("ANTIBODY_SERVICE_FACTCHECK_URL", standin.url)
        yield standin


def add_service(project, **settings):
    return project.add_pattern({**SERVICE, **settings}, id="FM-003")


def audit_lines(project):
    files = sorted((project.root / "audit").glob("*.jsonl"))
    return [json.loads(line) for path in files for line in path.read_bytes().splitlines()]
