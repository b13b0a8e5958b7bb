"""Tune and stack models for timestamped demand."""

from stackbike.api import Workspace
from stackbike.errors import StackbikeError

__all__ = ["StackbikeError", "Workspace"]
