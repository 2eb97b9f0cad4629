"""The model session that all checkers of one run share, and with it one budget."""

from antibody.checkers.base import Context
from antibody.llm.session import ModelSession


def model_session(context: Context) -> ModelSession:
    """For `context.shared`."""
    return ModelSession(context.workspace, context.spending)
