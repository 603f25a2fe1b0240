"""SchedDesk. A plugin needs only the names below."""

from routines.dispatch import Completion, Dispatch, DispatchModule

__all__ = ["Completion", "Dispatch", "DispatchModule"]
