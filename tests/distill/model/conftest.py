from tests.support.models import server  # noqa: F401
