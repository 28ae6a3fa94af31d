"""For Inspect: a set-up step, a scorer, and a task made of a suite. Its entry point registers them."""

from .scorer import matches
from .step import session
from .suite import suite

__all__ = ["matches", "session", "suite"]
