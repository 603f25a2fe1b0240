"""Reads just enough of an admin's SQL to find its statements and its `:name`s."""

import re
from collections.abc import Mapping

SEPARATOR = re.compile(r"^[ \t]*GO[ \t]*\r?$", re.IGNORECASE | re.MULTILINE)
# A colon means nothing in a text, a quoted name, a comment or a cast.
TOKEN = re.compile(
    r"""(?P<quoted>'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$)"""
    r"|(?<![:\w\\]):(?P<name>[A-Za-z]\w*)|(?P<digits>(?<![:\w\\]):\d)",
    re.DOTALL,
)


def split_statements(sql: str) -> list[str]:
    """Not at semicolons: only the database knows which of those end a statement and which are in a block."""
    return [statement.strip() for statement in SEPARATOR.split(sql) if statement.strip()]


def bound_names(statement: str) -> set[str]:
    return {match["name"] for match in TOKEN.finditer(statement) if match["name"]}


def for_sqlalchemy(statement: str, casts: Mapping[str, str]) -> str:
    """The statement as `text()` must be given it to bind the names in `bound_names`, and no others."""

    def rewritten(match: re.Match[str]) -> str:
        if match["name"] in casts:
            return f"CAST({match[0]} AS {casts[match['name']]})"
        if match["name"]:
            return f"{match[0]} " if statement.startswith(":", match.end()) else match[0]
        return re.sub(r"(?<![:\w$\\]):(?=[\w$]+(?![:\w$]))", r"\\:", match[0])

    return TOKEN.sub(rewritten, statement)


def only_reads(statement: str) -> bool:
    """Whether a server-side cursor can hold it, which is how a large result is streamed."""
    bare = TOKEN.sub(" ", statement).lower().strip().rstrip(";")
    writes = re.search(r"\b(insert|update|delete|merge|into)\b|;", bare)
    return not writes and bool(re.match(r"[\s(]*(select|with|values|table)\b", bare))
