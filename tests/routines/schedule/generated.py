"""Seeded schedules of every kind, for the property and differential tests."""

DAYS = [
    *("every day", "every 3 days", "weekdays", "Mon, Wed and Sat", "Friday to Monday", "every other Sunday"),
    *("weekly", "monthly", "quarterly", "annually", "every 2 quarters", "every 5 months", "every 2 years"),
    *("every 3 weeks on Tuesday and Sunday", "every working day", "every 4 working days", "on days off"),
    *(
        "on the 1st and 15th",
        "on the 31st",
        "on the 30th, skipping shorter months",
        "month end",
        "days 3 to 9",
    ),
    *("last Friday of the quarter", "second and fourth Sunday of the month", "5th Monday of the month"),
    *("3rd working day of the month", "last 3 working days of the year", "first working day of the week"),
    *(
        "the 15th and the last working day of the month",
        "12th to last day of the month",
        "quarterly on the 31st",
    ),
    *("every year on 29 February", "last Sunday of March and October", "on 25 December and 1 January"),
    *("2 working days before month end", "the Wednesday after the second Tuesday", "on holidays"),
    *("on 2027-03-28, 2027-10-31 and 2028-01-01", "on 20 to 29 March 2027", "on the 13th if it is a Friday"),
]
TIMES = [
    *("", "at 9", "at 1:30 and 2:30", "at 0:00, 12:00:30 and 23:59", "at 24:00", "at 23:30 and midnight"),
    *("hourly", "every 7 hours", "every 95 minutes", "every 31 hours", "every 2 hours at minutes 10 and 40"),
    *("every hour at minute 20", "every 40 minutes from 0:00 to 4:00", "every 3 hours from 22:00 to 06:00"),
    *("every 6 hours from 0:00 until before 24:00", "every 11 hours from 7:00 for 60 hours"),
    *("every hour at minute 5 from 9 to 11 and from 14 to 16", "every 20 seconds from 1:59 to 2:01"),
]
EXTRAS = [
    *("", "", "", "in March and October", "except in August", "except holidays", "except days off"),
    *(
        "except Tuesdays and 2027-03-29",
        "except from 24 December to 2 January",
        "from 1 March to 15 November",
    ),
    *("or the working day before", "or the next working day if it is a holiday", "even on days off"),
    *("starting 2027-03-10 01:45", "ending 2028-04-02", "except the 31st and Fridays in June"),
]
OTHERS = [
    *("*/20 0-3 * * *", "30 1,2 * * 0", "0 0 L * *", "15 9 1-7 * 1", "0 */5 * * *", "FREQ=HOURLY;INTERVAL=5"),
    *("FREQ=MINUTELY;INTERVAL=50;BYHOUR=1,2,9", "FREQ=WEEKLY;INTERVAL=2;BYDAY=SA,SU;BYHOUR=1,2;COUNT=31"),
    *("FREQ=MONTHLY;BYDAY=MO,FR;BYHOUR=2,9;BYSETPOS=2,-2", "FREQ=YEARLY;BYWEEKNO=1,13,-1;UNTIL=20300101"),
]
# Ordinary changes, a half-hour one, changes at midnight and just before it, and none.
ZONES = [
    "Europe/London",
    "America/New_York",
    "Australia/Lord_Howe",
    "Asia/Beirut",
    "America/Nuuk",
    "Asia/Kolkata",
]


def english(random):
    parts = [random.choice(DAYS), random.choice(TIMES)]
    random.shuffle(parts)
    return " ".join([*parts, random.choice(EXTRAS)]).strip()


def some(random, values, most=3):
    return ",".join(map(str, random.sample(list(values), random.randint(1, most))))


def cron(random):
    def field(low, high, *special):
        first, last = sorted(random.choices(range(low, high + 1), k=2))
        step = random.randint(2, 9)
        plain = ["*", "*", f"*/{step}", str(first), f"{first}-{last}", f"{first}-{last}/{step}"]
        return random.choice([*plain, some(random, range(low, high + 1)), *special])

    days = (
        field(1, 31, "L", "LW", "1,L"),
        field(1, 12, "*", "mar-oct"),
        field(0, 7, "*", "MON#2", "5L", "sat,sun"),
    )
    return " ".join([field(0, 59), field(0, 23), *days])


def rrule(random):
    frequency = random.choice(["YEARLY", "MONTHLY", "WEEKLY", "DAILY", "HOURLY", "MINUTELY", "SECONDLY"])
    weekdays = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
    parts = {
        "BYMONTH": some(random, range(1, 13), 6),
        "BYDAY": some(random, weekdays, 4),
        "BYHOUR": some(random, range(24)),
        "BYMINUTE": some(random, range(60)),
        "BYSECOND": some(random, range(60), 2),
    }
    if frequency != "WEEKLY":
        parts["BYMONTHDAY"] = some(random, [*range(1, 32), -1, -2, -30], 6)
    if frequency in ("YEARLY", "MONTHLY") and random.random() < 0.4:
        parts["BYDAY"] = some(random, [f"{n}{day}" for n in (1, 2, 5, -1, -3) for day in weekdays])
    elif frequency == "YEARLY":
        parts["BYYEARDAY"] = some(random, [*range(1, 367, 5), -1, -100], 8)
        parts["BYWEEKNO"] = some(random, [*range(2, 52), 1, -1, -20], 8)
    chosen = {name: value for name, value in parts.items() if random.random() < 0.3}
    if frequency == "SECONDLY":
        # dateutil walks second by second to meet these.
        chosen = {name: value for name, value in chosen.items() if name in ("BYSECOND", "BYMINUTE")}
    if "BYWEEKNO" in chosen:
        chosen["BYDAY"] = parts["BYDAY"]
    if chosen and random.random() < 0.3:
        chosen["BYSETPOS"] = some(random, [1, 2, 3, -1, -2], 2)
    chosen |= {"INTERVAL": random.choice([1, 1, 2, 3, 7]), "WKST": random.choice(["MO", "SU", "TH"])}
    return ";".join(f"{name}={value}" for name, value in ({"FREQ": frequency} | chosen).items())
