"""The page of a task, and the dialog that acts on one task or many."""
