"""Sets of days as the bits of an integer, so that a year is tested or combined in one operation."""

from collections.abc import Iterator


def ones(length: int) -> int:
    return (1 << length) - 1


def run(first: int, end: int, start: int, length: int) -> int:
    """The days [first, end) as a mask of `length` days from `start`."""
    first, end = max(first - start, 0), min(end - start, length)
    return ones(end - first) << first if end > first else 0


def repeat(pattern: int, period: int, origin: int, start: int, length: int) -> int:
    """A mask of `length` days from `start`, with `pattern` at `origin` and every `period` days from it."""
    skipped, filled = (start - origin) % period, period
    while filled < skipped + length:
        pattern |= pattern << filled
        filled *= 2
    return (pattern >> skipped) & ones(length)


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
