from tests.support.models import make_workspace, server  # noqa: F401
