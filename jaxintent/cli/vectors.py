"""`jaxintent enrich`, `inspect` and `glove`"""

from pathlib import Path
from typing import Any

import click

from jaxintent.cli.lexicons import describe_report, lexicon_options
from jaxintent.cli.options import given
from jaxintent.errors import InputError
from jaxintent.text.lexicon import Lexicon

_POSITIVE = click.FloatRange(0, min_open=True)
_OUT = click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Text, or by its suffix word2vec's .bin or our .safetensors.",
)


@click.command()
@click.argument("vectors")
@_OUT
@click.option("--vocabulary", metavar="FILE", help="Keep only these words, one a line.")
@click.option("--steps", type=click.IntRange(0), help="Steps of descent.")
@click.option("--rate", type=_POSITIVE, help="The size of a step.")
@click.option("--threshold", type=_POSITIVE, help="The cosine from which words are neighbours.")
@lexicon_options
def enrich(
    vectors: str, out: Path, vocabulary: str | None, lexicon: Lexicon | None, **settings: Any
) -> None:
    """Move VECTORS, a file or a Hugging Face name, to agree with lexicons."""
    if lexicon is None:
        raise InputError("name a lexicon: --synonyms, --antonyms, --related or --wordnet")
    if out.exists() and Path(vectors).exists() and out.samefile(vectors):
        raise InputError("--out would replace the vectors that are read", out)

    from jaxintent.io.lexicons.word_lists import read_word_list
    from jaxintent.io.vectors import write_vectors
    from jaxintent.word_vectors.enrichment import enrich_with_report
    from jaxintent.word_vectors.sources import whole_words

    read = whole_words(vectors, read_word_list(vocabulary) if vocabulary else None)
    if not read:
        raise InputError(f"none of the wanted words has a vector in {vectors}", vocabulary)
    enriched, report = enrich_with_report(read, lexicon, progress=True, **given(settings))
    write_vectors(enriched, out)
    click.echo(f"{describe_report(report)}\nWrote {len(enriched):,} vectors to {out}")


@click.command()
@click.argument("vectors")
@click.argument("words", nargs=-1, metavar="[WORD]...")
@click.option("--count", type=click.IntRange(1), default=10, show_default=True)
@click.option("--simlex", metavar="FILE", help="SimLex-999.txt, or rows of two words and a score.")
def inspect(vectors: str, words: tuple[str, ...], count: int, simlex: str | None) -> None:
    """Show each WORD's nearest neighbours in VECTORS, or score them on SimLex-999."""
    if not (words or simlex):
        raise InputError("give a word, or --simlex FILE")

    from jaxintent.evaluation.similarity import similarity_score
    from jaxintent.io.lexicons.word_lists import read_similarities
    from jaxintent.word_vectors.neighbours import nearest
    from jaxintent.word_vectors.sources import whole_words

    judgements = read_similarities(simlex) if simlex else []
    judged = [word for first, second, _ in judgements for word in (first, second)]
    read = whole_words(vectors, None if words else judged)
    for word in words:
        found = (f"{other} {cosine:.3f}" for other, cosine in nearest(read, word, count))
        click.echo(f"{word}: {', '.join(found)}")
    if simlex:
        score, pairs = similarity_score(read, judgements)
        click.echo(f"Spearman's correlation {score:.3f}, on {pairs} of {len(judgements)} pairs")


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="TEXT...")
@_OUT
@click.option("--size", type=click.IntRange(1), help="Numbers in a vector.")
@click.option("--window", type=click.IntRange(1), help="Words of context on each side.")
@click.option("--min-count", type=click.IntRange(1), help="Leave out rarer words.")
@click.option("--epochs", type=click.IntRange(1))
@click.option("--on-spaces", is_flag=True, help="Split words as --preset paper does.")
@click.option("--seed", type=click.IntRange(0))
def glove(sources: tuple[str, ...], out: Path, **settings: Any) -> None:
    """Train GloVe vectors on TEXT: files with a passage on each line, or data sets."""
    if out.resolve() in {Path(source).resolve() for source in sources}:
        raise InputError("--out would replace the text that is read", out)

    from jaxintent.io.datasets import read_texts
    from jaxintent.io.vectors import write_vectors
    from jaxintent.word_vectors.glove import train_glove

    texts = [text for source in sources for text in read_texts(source)]
    vectors = train_glove(texts, progress=True, **given(settings))
    write_vectors(vectors, out)
    click.echo(f"Wrote {len(vectors):,} vectors to {out}")
