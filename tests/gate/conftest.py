from tests.support.gating import guarded, service

__all__ = ["guarded", "service"]
