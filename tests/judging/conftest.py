import pytest

from tests.support.models import server  # noqa: F401


@pytest.fixture
def judged(project):
    """A project with a watching judge, one conversation with its mistake, and two without."""
    project.add_pattern({"type": "judge"}, body="## Judge prompt\n\nIs a refund promised?\n")
    project.add_trace("It broke.", "Sorry! I’ll refund that now.")
    project.add_trace("It broke again.", "Let me check the order.")
    project.add_trace("Hello", "Hi there.")
    return project
