"""Days, however people write them in a cell or a path."""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_YEAR, _JOINT = r"(?:19|20)\d\d", r"[-_./ ]"
_YEAR_FIRST = rf"{_YEAR}(?:[01]\d[0-3]\d|{_JOINT}\d\d?{_JOINT}\d\d?)"
_YEAR_LAST = rf"\d\d?{_JOINT}\d\d?{_JOINT}{_YEAR}|\d\d?[-./]\d\d?[-./]\d\d"
_NAMED_MONTH = rf"\d\d?{_JOINT}?{_MONTH}{_JOINT}?(?:{_YEAR}|\d\d)|{_MONTH}{_JOINT}?\d\d?,?{_JOINT}{_YEAR}"
_DATE = re.compile(rf"(?<!\d)(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED_MONTH})(?!\d)", re.IGNORECASE)


@lru_cache(maxsize=4096)
def readings(text: str) -> dict[bool, date]:
    """The day in a text if it is read day first (True), and month first (False). A wrong way has no entry."""
    found = _DATE.search(text)
    if found is None:
        return {}
    from dateutil.parser import ParserError, parse  # most runs meet no date

    written = found[0].replace("_", "-")
    numbers = [int(number) for number in re.findall(r"\d+", written)]
    has_one_order = bool(re.fullmatch(f"{_YEAR_FIRST}|{_NAMED_MONTH}", found[0], re.IGNORECASE))
    days = {}
    for day_first in (True, False):
        try:
            day = parse(written, dayfirst=day_first and not has_one_order).date()
        except (ParserError, OverflowError):
            continue
        # dateutil swaps day and month where the order asked for is impossible.
        if has_one_order or day.day == numbers[0 if day_first else 1]:
            days[day_first] = day
    return days


def day_in(text: str) -> str | None:
    """As 2026-01-25, where the text holds a day that can be read in one way only."""
    days = set(readings(text).values())
    return days.pop().isoformat() if len(days) == 1 else None


def is_ambiguous(text: str) -> bool:
    return len(set(readings(text).values())) > 1


def shared_order(texts: Iterable[str]) -> bool | None:
    """Whether the day comes first, where some of these dates can be read in one way only and all such agree."""
    orders = {next(iter(days)) for days in map(readings, set(texts)) if len(days) == 1}
    return orders.pop() if len(orders) == 1 else None


def normalised(text: str, day_first: bool | None = None) -> str:
    """The text with its date as 2026-01-25, or as it is where it has none or the day is in doubt."""
    days = readings(text)
    day = days[day_first].isoformat() if day_first is not None and day_first in days else day_in(text)
    return _DATE.sub(day, text, 1) if day else text


def days_in(path: str) -> tuple[str, ...]:
    """Every date in a path, each in one spelling."""
    return tuple(dict.fromkeys(normalised(found) for found in _DATE.findall(path)))


def without_dates(text: str) -> str:
    return _DATE.sub(" ", text)
