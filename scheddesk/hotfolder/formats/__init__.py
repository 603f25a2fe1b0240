"""Turns the bytes of a hot folder's files into definitions. No database."""
