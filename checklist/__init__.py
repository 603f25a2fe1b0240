"""What did happen: tasks, runs, the Checklist and the Event Log."""
