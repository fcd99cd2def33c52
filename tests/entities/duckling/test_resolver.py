import pytest

from jaxintent import InputError
from jaxintent.entities.duckling.clients import Reply, connect
from jaxintent.entities.duckling.clock import Clock, zone_name
from jaxintent.entities.duckling.locales import locale_of
from jaxintent.entities.duckling.resolver import Budget, Resolver
from jaxintent.errors import DataWarning

pytestmark = pytest.mark.usefixtures("bindings")
NOW = "2027-03-15T09:00+01:00"  # a Monday


def resolver(language="en", now=NOW, timezone=None):
    return Resolver(connect(), locale_of(language), Clock.of(now, timezone))


def read(text, kind, **settings):
    value = resolver(**settings).read(text, [kind], Budget(1))
    return value and value.inner


@pytest.mark.parametrize(
    ("language", "text", "kind", "expected"),
    [
        ("en", "fifty bucks", "amount-of-money", 50),
        ("en", "68", "temperature", 68),
        ("en", "7.5 %", "percentage", 7.5),
        ("en", "9 05 pm", "time", "2027-03-15T21:05:00.000+01:00"),
        ("en", "4/5/2027", "time", "2027-04-05T00:00:00.000+01:00"),
        ("en-GB", "4/5/2027", "time", "2027-05-04T00:00:00.000+01:00"),
        ("en", "after 6pm", "time", {"from": "2027-03-15T18:00:00.000+01:00", "to": None}),
        ("en", "5 adults and 1 child", "number", None),
        ("en", "in 99999999 years", "time", None),
        ("de", "morgen um 15 Uhr", "time", "2027-03-16T15:00:00.000+01:00"),
        ("de", "3,5 Prozent", "percentage", 3.5),
        ("es", "mañana a las 5 de la tarde", "time", "2027-03-16T17:00:00.000+01:00"),
        ("es", "diez por ciento", "percentage", 10),
        ("zh-Hans", "明天下午三点", "time", "2027-03-16T15:00:00.000+01:00"),
        ("zh", "百分之二十", "percentage", 20),
        ("zh", "１２", "number", 12),
    ],
)
def test_reads_a_span_as_its_kind(language, text, kind, expected):
    assert read(text, kind, language=language) == expected


@pytest.mark.parametrize(
    ("zone", "now", "text", "expected"),
    [
        ("Europe/Berlin", "2027-03-27T10:00", "tomorrow at 9:15", "2027-03-28T09:15:00.000+02:00"),
        ("Europe/Berlin", "2027-03-28T00:30", "1:30 am", "2027-03-28T01:30:00.000+01:00"),
        ("Europe/Berlin", "2027-03-28T00:30", "2:30 am", "2027-03-28T03:30:00.000+02:00"),
        ("Europe/Berlin", "2027-03-28T00:30", "in 3 hours", "2027-03-28T04:30:00.000+02:00"),
        ("America/New_York", "2027-03-14T03:00Z", "tomorrow 4am", "2027-03-14T04:00:00.000-04:00"),
        (None, "2027-03-15T23:00+05:45", "tomorrow", "2027-03-16T00:00:00.000+05:45"),
        ("Asia/Tokyo", "2027-03-15T23:00Z", "today", "2027-03-16T00:00:00.000+09:00"),
    ],
)
def test_zones_and_daylight_saving(zone, now, text, expected):
    assert read(text, "time", now=now, timezone=zone) == expected


def test_an_offset_gets_the_name_of_a_zone_that_has_it():
    assert zone_name(Clock.of("2027-03-15T09:00-03:00").now) == "Etc/GMT+3"
    assert zone_name(Clock.of("2027-03-15T09:00+05:45").now).startswith("Asia/Kat")


@pytest.mark.parametrize(
    "settings", [{"now": "soon"}, {"now": "0001-01-01"}, {"timezone": "Mars"}, {"timezone": "../x"}]
)
def test_a_bad_clock_is_named(settings):
    with pytest.raises(InputError, match=f"`{next(iter(settings))}`"):
        Clock.of(**settings)


def test_offsets_hold_past_emoji_nul_and_the_edges_of_windows():
    text = "🚕\0 I paid twenty five euros to Zoë. " * 40
    found = resolver().find(text, ["amount-of-money"], Budget(5))
    assert [text[value.start : value.end] for value in found] == ["twenty five euros"] * 40


def test_a_text_that_takes_exponential_time_is_given_up_and_the_next_is_read():
    with pytest.warns(DataWarning, match="in time"):
        assert read("monday at 5 to friday at 6 " * 4, "time") is None
    assert read("twelve", "number") == 12


def test_the_work_on_a_long_text_stops_when_its_budget_is_spent():
    class Slow:
        calls = 0

        def parse(self, query, seconds):
            self.calls += 1
            return Reply(None, 0.25)

    with pytest.warns(DataWarning):
        Resolver(slow := Slow(), "en_US", Clock.of()).find("5 " * 5000, ["time"], Budget(0.5))
    assert slow.calls == 2
