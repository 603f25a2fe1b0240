"""The Event Log."""
