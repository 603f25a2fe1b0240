"""Scheduled times as whole UTC seconds, and long series of them kept small."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain

from routines.schedule.clock import moment as moment  # the reverse of `seconds`

# A series is cut into spans of at most this many ranges, so that rewriting a span's row stays cheap.
MOST_RANGES = 200


def seconds(moment: datetime) -> int:
    return int(moment.timestamp())


def task_id(scheduled_for: datetime, number: int) -> str:
    return f"{seconds(scheduled_for)}-{number}" if number else str(seconds(scheduled_for))


class Times:
    """Ascending instants, held as ranges: a year of a minutely routine is one range."""

    __slots__ = ("ranges",)

    def __init__(self, ranges: Iterable[range] = ()) -> None:
        self.ranges: list[range] = []
        for part in ranges:
            self.add(part)

    @classmethod
    def of(cls, *instants: int) -> "Times":
        return cls(range(instant, instant + 1) for instant in instants)

    @classmethod
    def loads(cls, text: str) -> "Times":
        times = cls()
        times.ranges = [range(*map(int, part.split(":"))) for part in text.split()]
        return times

    def dumps(self) -> str:
        """Each range as start:stop:step."""
        return " ".join([f"{part.start}:{part.stop}:{part.step}" for part in self.ranges])

    def add(self, part: range) -> None:
        """Append later instants, joining them to the last range where they keep its step."""
        if not part:
            return
        if self.ranges:
            last = self.ranges[-1]
            step = part[0] - last[-1]
            if (len(last) == 1 or last.step == step) and (len(part) == 1 or part.step == step):
                self.ranges[-1] = range(last.start, part[-1] + 1, step)
                return
        self.ranges.append(part)

    def __len__(self) -> int:
        return sum(map(len, self.ranges))

    def __bool__(self) -> bool:
        return bool(self.ranges)

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self.ranges)

    def __reversed__(self) -> Iterator[int]:
        return chain.from_iterable(map(reversed, reversed(self.ranges)))

    @property
    def first(self) -> int:
        return self.ranges[0][0]

    @property
    def last(self) -> int:
        return self.ranges[-1][-1]

    def split(self, instant: float) -> tuple["Times", "Times"]:
        """The times before `instant`, and the rest."""
        before, rest = Times(), Times()
        index = bisect_left(self.ranges, instant, key=lambda part: part[-1])
        before.ranges = self.ranges[:index]
        if index < len(self.ranges):
            part = self.ranges[index]
            cut = bisect_left(part, instant)
            if cut:
                before.ranges.append(part[:cut])
            rest.ranges = [part[cut:], *self.ranges[index + 1 :]]
        return before, rest
