"""Duckling's languages and locales."""

import re

ENGLISH = "en_US"
_LANGUAGES = re.compile(
    "af|ar|bg|bn|ca|cs|da|de|el|en|es|et|fa|fi|fr|ga|he|hi|hr|hu|id|is|it|ja|ka|km|kn|ko|lo|ml|mn"
    "|my|nb|ne|nl|pl|pt|ro|ru|sk|sv|sw|ta|te|th|tr|uk|vi|zh"
)
_OTHER_CODES = {"eng": "en", "english": "en", "no": "nb", "nn": "nb", "iw": "he", "cmn": "zh"}
_USUAL_REGIONS = {"en": "US", "zh": "CN"}


def locale_of(code: str) -> str | None:
    """A code such as `de` or `en-gb` as Duckling writes it, or None if it lacks the language."""
    language, *rest = re.split(r"[-_.]", code.lower())
    language = _OTHER_CODES.get(language, language)
    regions = [part for part in rest if len(part) == 2] or [_USUAL_REGIONS.get(language, language)]
    return f"{language}_{regions[0].upper()}" if _LANGUAGES.fullmatch(language) else None
