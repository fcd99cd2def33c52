"""The reference time and the time zone that words such as "tomorrow" are read in."""

from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from jaxintent.errors import InputError
from jaxintent.text.definitions import checked_zone

_YEARS = range(1900, 3000)


class Clock(NamedTuple):
    now: datetime  # in the zone
    zone: tzinfo | None  # None is the machine's

    @classmethod
    def of(cls, now: datetime | str | None = None, timezone: str | None = None) -> Clock:
        """The zone is `timezone`, or else that of `now`, or else the machine's."""
        zone: tzinfo | None = None if timezone is None else checked_zone(timezone)
        if now is None:
            return cls(datetime.now(UTC).astimezone(zone), zone)
        moment = _checked_time(now)
        zone = zone or moment.tzinfo
        return cls(moment.astimezone(zone) if moment.tzinfo else _placed(moment, zone), zone)

    def in_zone(self, written: str, elapsed: bool = False) -> str:
        """A time from Duckling, with the offset that the zone has at that time.

        Duckling counts on the wall clock, and its offsets are wrong near a change of daylight
        saving. An `elapsed` time, as "in 3 hours" is, keeps its distance from `now` instead.
        """
        wall = datetime.fromisoformat(written).replace(tzinfo=None)
        if elapsed:
            moment = self.now.astimezone(UTC) + (wall - self.now.replace(tzinfo=None))
        else:  # Passing through UTC moves a time that the clocks skip to one that exists.
            moment = _placed(wall, self.zone).astimezone(UTC)
        return moment.astimezone(self.zone).isoformat(timespec="milliseconds")


def offset_seconds(moment: datetime) -> int:
    return (moment.utcoffset() or timedelta()) // timedelta(seconds=1)


def zone_name(moment: datetime) -> str:
    """The IANA name of its zone or, if it has only an offset, of a zone with that offset."""
    if name := getattr(moment.tzinfo, "key", None):
        return name
    hours, rest = divmod(offset := offset_seconds(moment), 3600)
    if not rest and -12 <= hours <= 14:
        return f"Etc/GMT{-hours:+}" if hours else "UTC"  # These names have the opposite sign.
    for zone in _all_zones():
        if offset_seconds(moment.astimezone(zone)) == offset:
            return zone.key
    raise InputError(f"no time zone has the offset {moment:%:z}; give `timezone`")


@cache
def _all_zones() -> list[ZoneInfo]:
    return list(map(ZoneInfo, sorted(available_timezones())))


def _placed(wall: datetime, zone: tzinfo | None) -> datetime:
    return wall.replace(tzinfo=zone) if zone else wall.astimezone()


def _checked_time(now: datetime | str) -> datetime:
    try:
        moment = now if isinstance(now, datetime) else datetime.fromisoformat(now)
    except TypeError, ValueError:
        cause = "`now` must be an ISO 8601 time such as 2027-03-15T09:00+01:00"
        raise InputError(f"{cause}, not {now!r:.80}") from None
    if moment.year not in _YEARS:
        raise InputError(f"`now` must be in the years {_YEARS[0]} to {_YEARS[-1]}, not {now!r:.80}")
    return moment
