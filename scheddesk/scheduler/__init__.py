"""The process that starts tasks and hears how they end."""
