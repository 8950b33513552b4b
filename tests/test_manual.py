"""The examples of the manual run, and print what it says that they print."""

import os
import re
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

import pandas as pd
import pytest

from ilk.cli.main import COMMANDS
from ilk.languages.grammars import GRAMMARS
from ilk.readers.formats import ARCHIVE_READERS, FORMAT_BY_SUFFIX, READERS
from tests.synthetic_corpus import generate_documents

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("page", ["tutorial", "cli", "python", "formats"])
def test_the_examples_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    """A block of text holds lines that the example before it prints."""
    pd.DataFrame(generate_documents(200)).to_csv(tmp_path / "posts.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    blocks = re.findall(r"```(\w+)\n(.*?)```", (DOCS / f"{page}.md").read_text(), re.DOTALL)
    assert blocks
    namespace = {}
    printed = ""
    for language, code in blocks:
        if language == "sh":
            command = ["bash", "-e", "-o", "pipefail", "-c", code]
            process = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            assert process.returncode == 0, process.stdout
            printed = process.stdout
        elif language == "python":
            exec(code, namespace)
            printed = capsys.readouterr().out
        else:
            assert code in printed


def test_every_command_option_format_and_language_is_documented():
    parser = ArgumentParser(add_help=False)
    next(command for command in COMMANDS if command.name == "build").add_arguments(parser)
    expected = [f"`ilk {command.name}" for command in COMMANDS]
    expected += [f"`{option}`" for option in re.findall(r"--[\w-]+", parser.format_help())]
    assert [name for name in expected if name not in (DOCS / "cli.md").read_text()] == []
    expected = [
        *READERS,
        *GRAMMARS,
        *(
            f".{suffix}"
            for suffix, format_name in FORMAT_BY_SUFFIX.items()
            if format_name not in ARCHIVE_READERS
        ),
    ]
    assert [name for name in expected if f"`{name}`" not in (DOCS / "formats.md").read_text()] == []
