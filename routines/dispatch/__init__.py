"""The plugin contract and its registry."""

from routines.dispatch.contract import (
    Completion,
    Dispatch,
    DispatchModule,
    Outcome,
    Program,
    ProgramModule,
    Result,
    RunContext,
    SetupError,
)

__all__ = [
    "Completion",
    "Dispatch",
    "DispatchModule",
    "Outcome",
    "Program",
    "ProgramModule",
    "Result",
    "RunContext",
    "SetupError",
]
