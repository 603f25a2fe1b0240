"""Read-only answers from the books. Nothing here needs a scheduler."""
