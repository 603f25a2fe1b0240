"""The Settings pages for what can be run, calendars, locks and pools, chains and the scheduler."""
