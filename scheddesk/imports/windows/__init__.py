"""Reads the XML that Windows Task Scheduler exports."""

from scheddesk.imports.windows.tasks import read_windows

__all__ = ["read_windows"]
