"""A private iCalendar feed of coming tasks, for Outlook and other calendar programs."""
