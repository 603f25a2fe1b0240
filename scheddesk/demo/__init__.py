"""The office that `serve --demo` shows."""
