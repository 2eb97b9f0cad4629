import pytest

from tests.support.models import make_workspace, server  # noqa: F401


@pytest.fixture(params=["claude-haiku-4-5", "openai/small"])
def model(request):
    """One model for each back end."""
    return request.param
