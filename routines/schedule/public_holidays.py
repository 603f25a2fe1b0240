"""Public holidays by country, region or market. The library is slow to load, so it waits for a use."""

import re
from datetime import date
from functools import cache, lru_cache
from typing import Any

from routines.schedule.errors import ScheduleError
from routines.schedule.names import listed

# The library has nothing outside these years, and asking it costs time.
_YEARS = range(1900, 2101)
_SMALL_WORDS = {"And", "Of", "The", "De", "Da"}


def countries() -> dict[str, str]:
    """Country codes and names, in the order of the names."""
    return _named(_library().registry.COUNTRIES)


def markets() -> dict[str, str]:
    """Market codes and names, in the order of the names."""
    return _named(_library().registry.FINANCIAL)


def subdivisions(country: str) -> dict[str, str]:
    """The codes and names of a country's regions that have holidays of their own."""
    source = _source(country, "", "")
    names: dict[str, str] = {}
    for alias, code in source.subdivisions_aliases.items():
        # Beside its name, a region may have abbreviations and former codes.
        if code not in names or names[code].isupper():
            names[code] = alias
    return dict(sorted(((code, names.get(code, code)) for code in source.subdivisions), key=lambda x: x[1]))


def check(country: str, subdivision: str, market: str) -> None:
    if subdivision and not country:
        raise ScheduleError(f"The region “{subdivision}” needs its country.")
    if country and market:
        raise ScheduleError("Choose the holidays of a country or of a market, not both.")
    if country or market:
        source = _source(country, subdivision, market)
        if country and source.country == "GB" and not subdivision:
            raise ScheduleError(
                "Bank holidays differ across the United Kingdom, so choose a region (subdivision): "
                f"{_choices(country)}."
            )


def known_years(years: range) -> range:
    return range(max(years.start, _YEARS.start), min(years.stop, _YEARS.stop))


@lru_cache(maxsize=4096)
def in_year(country: str, subdivision: str, market: str, year: int) -> dict[date, str]:
    return dict(_source(country, subdivision, market, year)) if year in _YEARS else {}


def _source(country: str, subdivision: str, market: str, year: int | None = None) -> Any:
    library = _library()
    if not country:
        if market not in _codes("FINANCIAL"):
            raise ScheduleError(f"“{market}” is not a known market. Use its code, such as XNYS or XLON.")
        return library.financial_holidays(market, years=year, language="en_US")
    if country not in _codes("COUNTRIES"):
        raise ScheduleError(f"“{country}” is not a known country. Use its code, such as DE, GB or US.")
    try:
        return library.country_holidays(country, subdiv=subdivision or None, years=year, language="en_US")
    except NotImplementedError:
        advice = f"Choose {_choices(country)}" if subdivisions(country) else "It has none to choose from"
        raise ScheduleError(
            f"“{subdivision}” is not a region (subdivision) of {country}. {advice}."
        ) from None


def _choices(country: str) -> str:
    return listed(sorted(subdivisions(country)), "or")


@cache
def _codes(registry: str) -> frozenset[str]:
    entries = getattr(_library().registry, registry).values()
    return frozenset(code for _, *codes in entries for code in codes)


def _named(registry: dict[str, tuple[str, ...]]) -> dict[str, str]:
    named = {}
    for class_name, code, *_ in registry.values():
        words = re.sub(r"(?<=[a-z])(?<!Mc)(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", class_name).split()
        named[code] = " ".join(word.lower() if word in _SMALL_WORDS else word for word in words)
    return dict(sorted(named.items(), key=lambda item: item[1]))


def _library() -> Any:
    import holidays

    return holidays
