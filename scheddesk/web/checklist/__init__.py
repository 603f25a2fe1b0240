"""The Checklist as a grid of routines against time, and the dialog that moves the window."""
