"""SchedDesk. A plugin needs only the names below."""

from routines.dispatch import Completion, Dispatch, DispatchModule, Program, ProgramModule, SetupError

__all__ = ["Completion", "Dispatch", "DispatchModule", "Program", "ProgramModule", "SetupError"]
