"""Finds negation cues and their scopes, where a customer declines or denies something.

Reports of a problem, such as "it hasn't arrived" or "I can't log in", still ask for help with the
thing that they negate, so they are told apart.
"""

from typing import NamedTuple

import regex

from jaxintent.text.tokens import Splitter, fold

_ENGLISH = r"no need (?:to|for)|no longer|do not|dont|(?:do|is|are|ai)n['’]t|isnt|not|never"
_OTHERS = (
    r"nicht|kein\w{0,2}|niemals|nie|no|nunca|não|nao|non|ne|pas|jamais|niet|geen|inte|ikke|ei|nu|nem"
    r"|не|δεν|μην|değil|jangan|tidak|không|đừng|नहीं|मत|لا|לא|אל|안"
)
_UNSPACED = (
    r"不要|不用|不想|不是|不需要|(?<![特分区类性级告识差个])别(?![人的])"
    r"|ないで|たくない|지 ?마|อย่า(?!ง)"
)
_CUES = {
    True: regex.compile(rf"\b(?:{_ENGLISH})\b", regex.I),
    False: regex.compile(rf"\b(?:{_ENGLISH}|{_OTHERS})\b|\bn['’]|{_UNSPACED}", regex.I),
}
# What remains of a cue in the affirmative.
_AUXILIARY = regex.compile(r"^(?:is|are)(?=n)|(?<=^不)[想是]|(?<=^k)ein\w*", regex.I)
_CLAUSE = regex.compile(
    r"(?:(?!\b(?:but|and|so|because|if|when|aber|und|sondern|pero|mais|ma|maar)\b)"
    r"(?:[^,;.!?\n，。；！？]|(?<=\d)[.,](?=\d)))+",
    regex.I,
)
# Clauses that report an inability, a past event or a doubt, or that ask why.
_REPORT = regex.compile(
    r"\b(?:can|could|did|does|has|have|had|was|were|will|would|why|how|what|whether|yet|still"
    r"|know|understand|remember|recall|recogni[sz]e|see|think|believe|forget|sure|able"
    r"|or not|let me"
    r"|kann|konnte|hat|habe|wurde|noch|weiß|warum|ge\w{3,}(?:t|en)|\w+ge\w{3,}(?:t|en)|funktioniert"
    r"|pued[oe]|consigo|h[aeo]|han|todavía|aún|sé|funciona|posso|riesco|funziona|ainda"
    r"|peux|ai|encore|sais|marche|fonctionne|kan|heb|heeft|werkt|могу|работает|\w+л[аио]?)\b"
    r"|(?:not|n['’]?t) (?:\w+ly )?\w{2,}(?:ing|ed)\b"
    r"(?<!interested|satisfied|pleased|tired|feeling)",
    regex.I,
)
ANY_NEGATION = regex.compile(
    rf"\b(?:no|nope|cannot|nein|{_ENGLISH}|{_OTHERS})\b|n['’]t\b|[不没别]", regex.I
)


class Negation(NamedTuple):
    affirmative: str  # the negated clause without its cues
    rest: str  # the text without that clause
    scope: frozenset[str]  # the words that the cue negates, in lower case


def find_negation(text: str, english: bool) -> Negation | None:
    """The first clause that declines or denies something. In English, "no" alone is no cue."""
    cues = _CUES[english]
    for clause in _CLAUSE.finditer(text) if cues.search(text) else ():
        if cues.search(clause[0]) and not _REPORT.search(clause[0]):
            kept = cues.sub(lambda c: m[0] if (m := _AUXILIARY.search(c[0])) else "", clause[0])
            before, after = (Splitter().split(fold(part)) for part in cues.split(clause[0], 1))
            # In English, a late cue belongs to a subordinate clause or a question tag.
            if (scope := after[:3] or before[-2:]) and not (english and len(before) > 4):
                rest = text[: clause.start()] + text[clause.end() :]
                return Negation(" ".join(kept.split()), rest, frozenset(scope))
    return None
