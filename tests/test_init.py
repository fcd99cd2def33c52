import subprocess
import sys

import pytest

import jaxintent


def test_every_public_name_resolves():
    assert {"load", "HybridClassifier", "InputError"} <= set(jaxintent.__all__)
    assert [getattr(jaxintent, name).__name__ for name in jaxintent.__all__] == jaxintent.__all__
    with pytest.raises(AttributeError, match="no attribute 'lod'"):
        _ = jaxintent.lod


def test_importing_loads_no_submodule():
    code = "import sys, jaxintent; print([name for name in sys.modules if name.startswith('jax')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['jaxintent']\n"
