"""The month and the week, with each task at the time when it will run."""
