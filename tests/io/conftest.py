import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes or JSON values under the test's folder, and returns the folder."""

    def write_files(files, folder="", save=str):
        for name, content in files.items():
            if not isinstance(content, bytes):
                text = content if isinstance(content, str) else json.dumps(content, indent=1)
                content = save(text).encode()
            (path := tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return tmp_path / folder

    return write_files
