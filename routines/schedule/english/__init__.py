"""The English grammar: words, then clauses, then rules. A word that is not understood is never dropped."""

from routines.schedule.english.rules import read_english

__all__ = ["read_english"]
