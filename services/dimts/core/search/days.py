"""The days by which recordings are dated and filtered. They begin at midnight in Ethiopia."""

from datetime import date

_EPOCH = date(1970, 1, 1).toordinal()
_DAY_SECONDS, _AHEAD_SECONDS = 86_400, 3 * 3600


def day_of(instant: float) -> int:
    """As `date.toordinal` numbers it."""
    return _EPOCH + int((instant + _AHEAD_SECONDS) // _DAY_SECONDS)


def start_of(day: int) -> float:
    return float((day - _EPOCH) * _DAY_SECONDS - _AHEAD_SECONDS)
