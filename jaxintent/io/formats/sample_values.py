"""Model-written texts for a slot of one of Snips' built-in types that an utterance leaves empty."""

_ANY_LANGUAGE = {
    "number": "3, 12, 250, 7, 45",
    "ordinal": "1., 3., 12.",
    "amountOfMoney": "$20, 5 €, £150",
    "percentage": "20%, 5 %, 100%",
    "temperature": "21°, 70°F, 18 °C",
    "duration": "10 min, 2 h, 30 s",
    "time": "17:30, 8:15, 12:00",
    "date": "2030-05-14, 2031-11-03",
    "timePeriod": "9:00 - 11:30, 14:00 - 18:00",
    "datePeriod": "2030-05-14 - 2030-05-20",
    "city": "Paris, New York, Nairobi, Osaka, Lima",
    "country": "Canada, Portugal, India, Chile",
    "region": "Texas, Ontario, Queensland, Bretagne",
    "musicArtist": "Nina Simone, Radiohead, Miles Davis",
    "musicAlbum": "Abbey Road, Kind of Blue, Thriller",
    "musicTrack": "Hey Jude, So What, Bohemian Rhapsody",
}
_BY_LANGUAGE = {
    "en": {
        "number": "3, twelve, 250, seven, forty five",
        "ordinal": "first, 3rd, twelfth",
        "amountOfMoney": "$20, fifty euros, 150 pounds",
        "percentage": "20%, five percent, 100 percent",
        "temperature": "21 degrees, 70°F, eighteen degrees celsius",
        "duration": "ten minutes, 2 hours, half an hour, 3 days",
        "time": "5 pm, 8:15, noon, half past six",
        "date": "tomorrow, next friday, March 3rd",
        "timePeriod": "this evening, from 9 to 11 am",
        "datePeriod": "next week, this weekend",
    },
    "de": {
        "duration": "zehn Minuten, 2 Stunden, 3 Tage",
        "date": "morgen, nächsten Freitag, 3. März",
    },
    "es": {
        "duration": "diez minutos, 2 horas, 3 días",
        "date": "mañana, el viernes, el 3 de marzo",
    },
    "fr": {
        "duration": "dix minutes, 2 heures, 3 jours",
        "date": "demain, vendredi prochain, le 3 mars",
    },
}


def sample_values(entity_type: str, language: str | None) -> list[str]:
    """Nothing for a type that is not built in. With no `language`, the texts are English."""
    if not entity_type.startswith("snips/"):
        return []
    samples = _ANY_LANGUAGE | _BY_LANGUAGE.get((language or "en")[:2].lower(), {})
    samples["datetime"] = f"{samples['date']}, {samples['time']}"
    texts = samples.get(entity_type.removeprefix("snips/"))
    return texts.split(", ") if texts else []
