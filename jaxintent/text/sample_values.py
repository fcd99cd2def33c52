"""Model-written texts of each built-in kind. They fill empty slots, and augment small bots."""

DATE, TIME_OF_DAY, TIME_RANGE = "date", "time of day", "range of time"

_ANY_LANGUAGE = {
    "number": "3, 12, 250, 7, 45",
    "ordinal": "1., 3., 12.",
    "amount-of-money": "$20, 5 €, £150",
    "percentage": "20%, 5 %, 100%",
    "temperature": "21°, 70°F, 18 °C",
    "duration": "10 min, 2 h, 30 s",
    TIME_OF_DAY: "17:30, 8:15, 12:00",
    DATE: "2030-05-14, 2031-11-03",
    TIME_RANGE: "9:00 - 11:30, 14:00 - 18:00",
    "city": "Paris, New York, Nairobi, Osaka, Lima",
    "country": "Canada, Portugal, India, Chile",
    "region": "Texas, Ontario, Queensland, Bretagne",
    "artist": "Nina Simone, Radiohead, Miles Davis",
    "album": "Abbey Road, Kind of Blue, Thriller",
    "track": "Hey Jude, So What, Bohemian Rhapsody",
}
_BY_LANGUAGE = {
    "en": {
        "number": "3, twelve, 250, seven, forty five, two, 8, four, 16, six, ten, 1, five, twenty",
        "ordinal": "first, 3rd, twelfth, second, 21st, fifth",
        "amount-of-money": "$20, fifty euros, 150 pounds, twenty bucks, $1,250.50, 9.99 dollars, "
        "£75, 40 €, two hundred dollars, 300 USD, a thousand euros, 85 cents, 60$",
        "percentage": "20%, five percent, 100 percent, 7.5 %",
        "temperature": "21 degrees, 70°F, eighteen degrees celsius, 65 degrees fahrenheit",
        "duration": "ten minutes, 2 hours, half an hour, 3 days, a week, 45 seconds, 90 min, "
        "an hour and a half, two months",
        "distance": "5 km, three miles, 200 meters, 12 inches",
        "volume": "2 liters, 500 ml, three gallons",
        "email": "sam@example.com, j.okafor84@mail.example.org, info@shop-example.co.uk",
        "phone-number": "555-014-2368, +44 20 7946 0958, (212) 555 0175, 07700900123",
        "url": "example.com, https://www.example.org/help",
        TIME_OF_DAY: "5 pm, 8:15, noon, half past six, 7am, 10:45 AM, 18:30, quarter to nine, "
        "6 in the evening, eight thirty, 11 o'clock, 9:20pm, 4 p.m., ten past two, midnight, "
        "7:30 in the morning, seven pm, 3 in the afternoon, 06:15 PM, 9 at night",
        DATE: "tomorrow, next friday, March 3rd, today, Monday, this Saturday, 12th of June, "
        "wednesday, Oct 21, 4 July 2031, Sunday, day after tomorrow, next Tuesday, 11/24/2030, "
        "yesterday, Thursday, 2nd February, January 15, friday, last Monday, September the 9th, "
        "in 3 days, two weeks from now, 5 days ago",
        TIME_RANGE: "this evening, this weekend, tomorrow morning, tonight, friday afternoon",
    },
    "de": {
        "number": "3, zwölf, 250, sieben, zwei",
        "duration": "zehn Minuten, 2 Stunden, 3 Tage",
        TIME_OF_DAY: "17:30, 8 Uhr, halb sieben, 19:15 Uhr",
        DATE: "morgen, nächsten Freitag, 3. März, heute, Montag, übermorgen",
    },
    "es": {
        "number": "3, doce, 250, siete, dos",
        "duration": "diez minutos, 2 horas, 3 días",
        DATE: "mañana, el viernes, 3 de marzo, hoy, el próximo lunes, pasado mañana",
    },
    "fr": {
        "number": "3, douze, 250, sept, deux",
        "duration": "dix minutes, 2 heures, 3 jours",
        TIME_OF_DAY: "17h30, 8 heures, midi",
        DATE: "demain, vendredi prochain, 3 mars, aujourd'hui, lundi",
    },
    "zh": {
        "number": "3, 十二, 250, 七, 五",
        "amount-of-money": "五十块, 200元, 三十美元",
        "duration": "十分钟, 两个小时, 三天",
        TIME_OF_DAY: "下午三点, 八点半, 晚上7点, 17:30",
        DATE: "明天, 下周五, 三月三号, 今天, 星期一, 后天",
    },
}


def sample_values(sort: str, language: str) -> list[str]:
    """Texts of a kind, of a sort of time, or of a sort of name. There may be none."""
    texts = (_ANY_LANGUAGE | _BY_LANGUAGE.get(language[:2].lower(), {})).get(sort)
    return texts.split(", ") if texts else []
