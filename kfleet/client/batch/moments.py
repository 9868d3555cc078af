"""Parses a moment as Slurm's --begin, --starttime and --endtime take it, in the local time zone."""

import re
from datetime import datetime, time, timedelta

_UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_HOURS = {"midnight": 0, "elevenses": 11, "noon": 12, "fika": 15, "teatime": 16}
_DAYS = {"today": 0, "tomorrow": 1}
_RELATIVE = re.compile(r"now(?:([-+][0-9]{1,9}) ?([a-z]*))?")
_DATE = (
    r"(?P<year>[0-9]{4})-(?P<month>[0-9]{1,2})-(?P<day>[0-9]{1,2})"
    r"|(?P<us_month>[0-9]{2}|[0-9](?=[/.]))[/.]?(?P<us_day>[0-9]{1,2})"
    r"(?:[/.]?(?P<us_year>[0-9]{2}|[0-9]{4}))?"
    rf"|(?P<named_day>{'|'.join(_DAYS)})"
)
_CLOCK = (
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{1,2})(?::(?P<second>[0-9]{1,2}))?\s*(?P<half>am|pm)?"
    rf"|(?P<named_hour>{'|'.join(_HOURS)})"
)
_MOMENT = re.compile(rf"(?:(?:{_DATE})(?:[-t ]|$))?(?:{_CLOCK})?")
_FORMS = "must be like 2030-01-31, 2030-01-31T18:00, 01/31/30, 18:00, noon or now-2days"


def parse_moment(text: str, *, past: bool, now: datetime | None = None) -> float:
    """Returns seconds since the epoch. `past` says which way a missing day or year is sought."""
    now = now or datetime.now()
    if relative := _RELATIVE.fullmatch(text.lower()):
        units = [size for name, size in _UNITS.items() if name.startswith(relative[2] or "s")]
        if not units:
            raise ValueError(_FORMS)
        return now.timestamp() + int(relative[1] or 0) * units[0]
    found = _MOMENT.fullmatch(text.lower()) if text else None
    try:
        return (_resolve(found, past, now) if found else datetime.fromisoformat(text)).timestamp()
    except (ValueError, OverflowError):
        raise ValueError(_FORMS) from None


def _resolve(found: re.Match[str], past: bool, now: datetime) -> datetime:
    hour = _HOURS[found["named_hour"]] if found["named_hour"] else int(found["hour"] or 0)
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "pm" else 0)
    clock = time(hour, int(found["minute"] or 0), int(found["second"] or 0))
    moment = datetime.combine(now.date(), clock)
    if found["named_day"]:
        return moment + timedelta(days=_DAYS[found["named_day"]])
    if found["year"]:
        return moment.replace(int(found["year"]), int(found["month"]), int(found["day"]))
    if not found["us_month"]:
        return moment if past or moment > now else moment + timedelta(days=1)
    month, day = int(found["us_month"]), int(found["us_day"])
    if year := found["us_year"]:
        return moment.replace(int(year) + (2000 if len(year) == 2 else 0), month, day)
    moment = moment.replace(month=month, day=day)
    if past:
        return moment.replace(year=now.year - (moment > now))
    return moment.replace(year=now.year + (moment < now))
