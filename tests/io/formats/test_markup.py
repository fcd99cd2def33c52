import random

from jaxintent import Entity
from jaxintent.io.formats.markup import parse_markup


def test_markup_gives_the_spans_that_were_written():
    rng = random.Random(0)
    for _ in range(300):
        marked, text, entities = "", "", []
        for _ in range(rng.randint(1, 5)):
            gap, words = ("".join(rng.choices("a 五🚕:,", k=rng.randint(n, 4))) for n in (0, 1))
            style = rng.choice(["(e)", '{"entity": "e"}', '[{"entity": "e"}]'])
            marked, text = f"{marked}{gap}[{words}]{style}", text + gap + words
            entities.append(Entity("e", len(text) - len(words), len(text)))
        assert parse_markup(marked, "") == (text, entities)
    assert parse_markup("see [this](https://a.b)", "") == ("see [this](https://a.b)", [])
