class ScheduleError(ValueError):
    """A schedule or calendar cannot be used. The message is written for an office worker."""
