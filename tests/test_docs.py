"""The docs' `sh` and `python` examples run, on a tiny checkpoint and a copy of the demo's data.

Commands in `text` blocks need public data or a cluster, and only their options are checked.
"""

import re
import shlex
import shutil
from pathlib import Path

import huggingface_hub
import pytest
from click.testing import CliRunner

import jaxintent
from jaxintent.cli.demo import ASSISTANT_DATA
from jaxintent.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def commands(block):
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines())
    return [words[1:] for words in lines if words[:1] == ["jaxintent"]]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, tmp_path, monkeypatch, checkpoint, vector_file):
    monkeypatch.setattr(
        huggingface_hub, "try_to_load_from_cache", lambda _, n, **__: str(checkpoint / n)
    )
    monkeypatch.chdir(tmp_path)
    for name in ("bot", "jaxintent/data/assistant"):
        shutil.copytree(ASSISTANT_DATA, name)
    shutil.copy(vector_file, "glove.txt")
    Path("synonyms.txt").write_text("taxi cab\nplay put\n")
    Path("words.txt").write_text("taxi\ncab\nplay\n")

    text, names = page.read_text(encoding="utf-8"), {}
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(block, names)
        elif language in ("yaml", "csv") or (language == "json" and '"intent": "' in block):
            (data := Path("data." + language.replace("json", "jsonl"))).write_text(block, "utf-8")
            assert "nlu:\n  url" in block or jaxintent.read_dataset(data)
        for words in commands(block) if language == "sh" else ():
            result = CliRunner().invoke(main, words, catch_exceptions=False)
            assert result.exit_code == 0, (words, result.stderr)
        for name, *words in commands(block) if language == "text" else ():
            known = {o for p in main.commands[name].params for o in (*p.opts, *p.secondary_opts)}
            assert {word for word in words if word.startswith("--")} <= known

    for target, anchor in re.findall(r"\]\(([\w./-]*\.(?:md|png))?(?:#([\w-]+))?\)", text):
        linked = page.parent / (target or page.name)
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
