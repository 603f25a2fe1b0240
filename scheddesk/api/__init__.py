"""The REST API: parse, call an action or a report, render."""
