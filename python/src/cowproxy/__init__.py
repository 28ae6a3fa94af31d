"""Run an AI agent in a copy-on-write PostgreSQL session, and score what it did."""

from .async_client import AsyncCowproxy, AsyncLease
from .client import Cowproxy, Lease
from .errors import CowproxyError
from .files import File
from .holding import current_lease, label_operation
from .lanes import AppLane
from .types import Finding, Lane, Score, Session, Verdict

__all__ = [
    "AppLane",
    "AsyncCowproxy",
    "AsyncLease",
    "Cowproxy",
    "CowproxyError",
    "File",
    "Finding",
    "Lane",
    "Lease",
    "Score",
    "Session",
    "Verdict",
    "current_lease",
    "label_operation",
]
