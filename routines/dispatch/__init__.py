"""The plugin contract and its registry."""

from routines.dispatch.contract import Completion, Dispatch, DispatchModule, Outcome, Result, RunContext

__all__ = ["Completion", "Dispatch", "DispatchModule", "Outcome", "Result", "RunContext"]
