"""The product in processes that cannot import gensim, as after a plain `pip install`."""

import json
import os
import subprocess
import sys
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from ilk.optional import require_gensim

TIMEOUT_SECONDS = 300


@pytest.fixture
def _block_gensim(tmp_path, monkeypatch):
    """Make `import gensim` fail in every subprocess, which includes the workers of a build."""
    (tmp_path / "sitecustomize.py").write_text('import sys\n\nsys.modules["gensim"] = None\n')
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def test_require_gensim_passes_if_gensim_is_installed():
    require_gensim("This test")


@pytest.mark.usefixtures("_block_gensim")
def test_topics_without_gensim_says_in_one_line_how_to_install_it(run_ilk, synthetic_index):
    result = run_ilk("topics", synthetic_index)
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    assert "Measuring topic coherence needs gensim" in line
    assert "conda install -c conda-forge gensim" in line


@pytest.mark.usefixtures("_block_gensim")
def test_build_and_expand_with_negatives_work_without_gensim(run_ilk, synthetic_file, tmp_path):
    index_directory = tmp_path / "index"
    build = run_ilk("build", synthetic_file, "-o", index_directory)
    assert build.returncode == 0, build.stderr

    requests = [
        {"seeds": ["pear", "plum"], "attributes": ["ripe"], "negatives": ["Intel"], "method": method}
        for method in ("fused", "ium")
    ]
    batch = "".join(json.dumps(request) + "\n" for request in requests)
    expand = run_ilk("expand", index_directory, "--batch", "-", stdin=batch)
    assert expand.returncode == 0, expand.stderr
    responses = [json.loads(line) for line in expand.stdout.splitlines()]
    assert len(responses) == len(requests)
    assert all(response["entities"] and response["topics"] for response in responses)


@pytest.mark.usefixtures("_block_gensim")
def test_review_page_works_without_gensim(synthetic_index, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("BROWSER", "true")
    command = [sys.executable, "-m", "ilk", "ui", synthetic_index, "--sets", tmp_path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            origin, key = server.stdout.readline().strip().split("/#key=")

            def post_json(route, **arguments):
                request = Request(f"{origin}/api/{route}", json.dumps(arguments).encode(), {"Ilk-Key": key})
                with build_opener(ProxyHandler({})).open(request, timeout=TIMEOUT_SECONDS) as response:
                    return json.load(response)

            set_name = post_json("create", seeds=["pear", "plum"])["name"]
            assert post_json("review", name=set_name)["entries"]
            assert post_json("senses", term="Georgia")["classes"]
        finally:
            server.kill()
