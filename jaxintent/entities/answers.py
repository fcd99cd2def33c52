"""What the wording of a short message shows: a bare value, a question, or a remark.

The word lists are mostly English. In other languages the bot's own examples do that work.
"""

import regex

_EDGE = r"[\s.,;:!?¡¿…。，！？、\"“”\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f]"
_POLITE = r"please|pls|plz|thanks|thank you|thx|ok|okay|bitte|danke|por favor|gracias|merci"
_OPENER = (
    r"yes|yeah|yep|sure|um+|uh+|hm+|er+|oh|well|so|sorry|hi|hello|hey|just|maybe|probably|actually"
    r"|about|around|it['’]?s|it is|that['’]?s|that(?: would|['’]d) be|this is|i['’]?m|i am|call me"
    r"|(?:my|the) \w+(?: \w+)?(?: is|['’]s)|make (?:it|that)|let['’]?s (?:say|do|go with)|how about"
    r"|i(?: think| guess| want| need|['’]d like|['’]ll have|['’]ll take)|no(?=,)"
    r"|for|at|in|on|to|from|under|(?:an?|the)(?! (?-i:\p{Lu}))"
    r"|ja|ich bin|ich heiße|sí|soy|me llamo|oui|c['’]est"
)
_CLOSER = r"i think|i guess|i suppose|maybe|then|here|or so|is (?:fine|good)|works|would be \w+"
_BEFORE = regex.compile(rf"(?i)(?:{_EDGE}|(?:{_POLITE}|{_OPENER})(?={_EDGE}+\S)|我叫|我是)*+")
# `r` matches backwards from the end.
_AFTER = regex.compile(rf"(?ir)(?:{_EDGE}|(?<=\S{_EDGE}+)(?:{_POLITE}|{_CLOSER})|谢谢|吧)*+")
_QUESTION = regex.compile(
    r"(?i)(?:what|when|where|which|who|why|how)\b"
    r"|(?:is|are|do|does|did|can|could|will|would|should|may) (?:i|you|we|it|there|that|this)\b"
)
_QUESTION_MARK = regex.compile(r"[?？¿؟]|吗\W*$")
# No name, place or product has these words.
_REMARK = regex.compile(
    r"(?i)(?<![\w-])(?:i|me|you|your|we|it|that|this|is|are|not|no|nope|none|nothing|never|nevermind"
    r"|\w+n['’]t|dont|dunno|idk|whatever|cancel|abort|stop|quit|skip|forget|help|wait"
    r"|hold on|hang on|go back|start over"
    rf"|moment|sorry|yes|yeah|hi|hello|hey|bye|goodbye|um+|uh+|hm+|lol|{_POLITE})"
    r"(?![\w-])"
)
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")


def core_spans(text: str) -> list[tuple[int, int]]:
    """The text less its punctuation, and then less fillers such as "it's" and "please" too."""
    spans = []
    for before, after in ((f"{_EDGE}*+", f"(?r){_EDGE}*+"), (_BEFORE, _AFTER)):
        opening = regex.match(before, text)
        start = opening.end() if opening else 0
        closing = regex.match(after, text[start:])
        spans.append((start, start + closing.start() if closing else len(text)))
    return [span for span in dict.fromkeys(spans) if _ALPHANUMERIC.search(text, *span)]


def is_question(text: str, core: str) -> bool:
    """One word with a question mark, as in "Priya?", is a hesitant answer."""
    is_one_word = len(core.split()) == 1 and core.isascii()
    return bool(_QUESTION.match(core) or (_QUESTION_MARK.search(text) and not is_one_word))


def is_remark(core: str) -> bool:
    return bool(_REMARK.search(core))
