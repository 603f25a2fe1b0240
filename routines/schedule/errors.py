class ScheduleError(ValueError):
    """A schedule or calendar cannot be used. The message is written for an office worker."""


class NeverRunsError(ScheduleError):
    """A rule can be read, but no day and time fits all of it."""
