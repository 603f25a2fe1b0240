from itertools import islice, pairwise
from random import Random
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routines.schedule import Schedule, ScheduleError
from routines.schedule.clock import DAY, LATEST
from routines.schedule.english.vocabulary import PHRASES
from routines.schedule.spans import count_union, flatten, join, union
from tests.routines.schedule import generated
from tests.routines.schedule.series import ENGLAND, instant, walk

SEEDS = range(5)
quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def options(random):
    return {
        "zone": ZoneInfo(random.choice(generated.ZONES)),
        "anchor": instant("2027-01-01") + random.randrange(400) * DAY + random.choice([0, 34200, 5417]),
        "working_days": ENGLAND,
        "on_day_off": random.choice(["run", "run", "skip", "before", "after"]),
    }


def near_a_clock_change(random):
    day = random.choice(["03-13", "03-27", "04-02", "10-02", "10-30", "11-06", "12-24"])
    return instant(f"2027-{day}") + random.randrange(DAY)


def accepted(random, text_of, count):
    """So many schedules that are not refused, with their text and options."""
    for _ in range(count * 50):
        text, setting = text_of(random), options(random)
        try:
            yield Schedule(text, **setting), text, setting
        except ScheduleError:
            continue
        if (count := count - 1) == 0:
            return
    pytest.fail("Nearly everything was refused.")


def any_text(random):
    lines = (
        random.choice([generated.english(random)] * 3 + [random.choice(generated.OTHERS)]) for _ in "abc"
    )
    return "\n".join(islice(lines, random.choice([1, 1, 2, 3])))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_way_of_asking_gives_one_rising_series(seed):
    random = Random(seed)
    for schedule, text, setting in accepted(random, any_text, 40):
        start = near_a_clock_change(random)
        times = walk(schedule, start - 1, 30)
        assert all(earlier < later for earlier, later in pairwise([start - 1, *times])), text
        end = times[-1] + 1 if len(times) == 30 else LATEST
        spans = list(schedule.ranges(start, end))
        assert all(span and span.step > 0 for span in spans), text
        assert [time for span in spans for time in span] == times, text
        assert schedule.count(start, end) == len(times), text
        fresh = Schedule(text, **setting)
        for earlier, later in reversed(list(pairwise(times))):
            between = random.randrange(earlier, later)
            assert fresh.before(later) == fresh.before(between + 1) == earlier, text
            assert fresh.after(between) == later, text


@pytest.mark.parametrize("seed", SEEDS)
def test_lines_are_a_union(seed):
    random = Random(seed)
    for schedule, text, setting in accepted(random, lambda r: f"{any_text(r)}\n{any_text(r)}", 10):
        start = near_a_clock_change(random)
        lines = [Schedule(line, **setting).ranges(start, start + 40 * DAY) for line in text.splitlines()]
        expected = sorted({time for spans in lines for span in spans for time in span})
        assert [time for span in schedule.ranges(start, start + 40 * DAY) for time in span] == expected, text


def assert_reads_back(schedule, text, setting, random):
    # A description holds the day-off choice, so it needs none beside it.
    again = Schedule(schedule.description, **setting | {"on_day_off": "run"})
    start = near_a_clock_change(random)
    assert walk(again, start, 30) == walk(schedule, start, 30), (text, schedule.description)
    assert again.before(start) == schedule.before(start), (text, schedule.description)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_description_reads_back_to_the_same_times(seed):
    random = Random(seed)
    for schedule, text, setting in accepted(random, generated.english, 50):
        assert_reads_back(schedule, text, setting, random)


WORDS = [" ".join(phrase) for phrase in PHRASES]
FIGURES = [
    "1",
    "2",
    "15",
    "31",
    "0",
    "2027",
    "1st",
    "3rd",
    "9:00",
    "17.30",
    "2027-03-01",
    "99999999",
    "-",
    ",",
    ";",
]


def mangled(random):
    """A good rule with a few words swapped, added or lost: the nearest misses that the grammar can meet."""
    words = generated.english(random).split()
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(words) + 1)
        source = random.choice(
            [WORDS, FIGURES, generated.english(random).split(), ["the", "and", "every", "of"]]
        )
        words[at : at + random.randint(0, 1)] = [random.choice(source)] * random.choice([0, 1, 1])
    return " ".join(words)


@pytest.mark.parametrize("seed", SEEDS)
def test_mangled_words_are_refused_or_described_truly(seed):
    random = Random(seed)
    for schedule, text, setting in accepted(random, mangled, 40):
        assert_reads_back(schedule, text, setting, random)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_unknown_word_is_dropped(seed):
    random = Random(seed)
    for _, text, setting in accepted(random, generated.english, 20):
        words = text.split()
        words.insert(random.randint(0, len(words)), "perhaps")
        with pytest.raises(ScheduleError):
            Schedule(" ".join(words), **setting)


pieces = st.sampled_from(
    [*WORDS, *FIGURES, *"*/#@=:.\n ", "FREQ=DAILY", "BYDAY=", "COUNT=", "UNTIL=", "L", "٣"]
)


@quick
@given(st.text() | st.lists(pieces).map(" ".join) | st.lists(pieces).map("".join))
def test_any_text_gives_a_schedule_or_a_refusal(text):
    try:
        message = Schedule(text, **options(Random(0))).description
    except ScheduleError as error:
        message = str(error)
    assert message.encode()


spans = st.builds(
    lambda start, size, step: range(start, start + size * step, step), *[st.integers(1, 12)] * 3
)


@quick
@given(st.lists(st.lists(spans, max_size=3).map(flatten), max_size=4))
def test_ranges_merge_like_sets(streams):
    expected = sorted({number for stream in streams for span in stream for number in span})
    assert [number for span in join(union(map(iter, streams))) for number in span] == expected
    assert count_union(map(iter, streams)) == len(expected)
