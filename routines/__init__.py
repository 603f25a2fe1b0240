"""What should happen: routines, their versions and their schedules."""
