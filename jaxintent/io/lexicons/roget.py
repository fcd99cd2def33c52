"""Reads Roget's Thesaurus of 1911 from Project Gutenberg's text number 22."""

import re
from collections import defaultdict
from collections.abc import Iterator

from jaxintent.io.lexicons.word_lists import PARTS_OF_SPEECH, WordClass

# A head is one numbered topic, and starts like "#12a. Title.--".
HEAD = re.compile(r"^[ \t]*#\d+[a-z]?\.\s[^#]{0,300}?--", re.M)
END = re.compile(r"^(End of (the )?Project Gutenberg|\*\*\* ?END OF)", re.M)
COMMENT_OR_SECTION = re.compile(r"<--.*?-->|^%[ \t]*$.*?^%[ \t]*$", re.M | re.S)
PARAGRAPH_BREAK = re.compile(r"\n(?=\s)")
ASIDE = re.compile(r'\[[^\]]*\]|\{[^}]*\}|\([^)]*\)|"[^"]*"')
MARKER = re.compile(r"(?<![^\s.])(N|V|Adj|Adv|Phr|Int|Pron|Pref)\.|^\s*(adj\.|adv\.|[Pp]hr\b)")
# "&c. 494" points to another head, and "&c. adj." to another part of this one.
CROSS_REFERENCE = re.compile(r"&c\b[\s.]*((n|v|adj|adv)\b|\d+[a-z]?)?")
# An entry has at least two letters, since a single one is an initial or half of "e.g."
ENTRY = re.compile(r"\s*([A-Za-z](?:['-]?[A-Za-z])+)[\s|!*?]*")


def is_roget(text: str) -> bool:
    return bool(HEAD.search(text)) and bool(re.search(r"--\s*N\.", text))


def classes(text: str) -> Iterator[WordClass]:
    """Yields one class of single-word entries for each head and part of speech."""
    body = COMMENT_OR_SECTION.sub("", END.split(text)[0])
    for head in HEAD.split(body)[1:]:
        words: dict[str, list[str]] = defaultdict(list)
        for marker, passage in _passages(head):
            words[marker] += _single_words(passage)
        for marker, part in PARTS_OF_SPEECH.items():
            if words[marker]:
                yield part, list(dict.fromkeys(words[marker]))


def _passages(head: str) -> Iterator[tuple[str, str]]:
    """Splits a head at its part-of-speech markers, and yields each marker with its text."""
    marker = "n"
    # Asides are removed per paragraph, so an unclosed bracket affects only its own paragraph.
    for paragraph in PARAGRAPH_BREAK.split(head):
        paragraph, start = ASIDE.sub(" ", paragraph), 0
        for found in MARKER.finditer(paragraph):
            yield marker, paragraph[start : found.start()]
            marker, start = found[0].strip().rstrip(".").lower(), found.end()
        yield marker, paragraph[start:]


def _single_words(passage: str) -> list[str]:
    entries = re.split(r"[,;.:]", CROSS_REFERENCE.sub(";", passage.replace("-\n", "-")))
    words = (found[1] for entry in entries if (found := ENTRY.fullmatch(entry)))
    return [word for word in words if word not in PARTS_OF_SPEECH]  # mistyped cross-references
