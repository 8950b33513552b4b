"""Set files of format 1 must remain readable.

The fixtures were written by ilk at commit 1a19848, and must not be regenerated with newer code.
"""

import shutil
from pathlib import Path

import pytest

from ilk.errors import InvalidRequestError
from ilk.sets import SavedSet, SetFile, export
from ilk.sets.exports import EXPORT_FORMATS
from ilk.sets.model import Decision, Member

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "format_1" / "set"


def test_every_field_and_verdict_is_read():
    assert SetFile(FIXTURE_DIRECTORY / "cars.ilk").read() == SavedSet(
        seeds=["Honda", "Ford"],
        label="car makers",
        attributes=["engine"],
        cut=0.625,
        decisions=[
            Decision(["Ford"], name="Ford"),
            Decision(["Henry Ford"], verdict="exclude", name="Henry Ford"),
            Decision(["Toyota", "トヨタ"]),
            Decision(["Volkswagen", "VW"], verdict="accept", name="Volkswagen Group"),
            Decision(["Yamaha"], verdict="reject"),
        ],
        stale=False,
        members=[
            Member("Ford", frequency=422, case_matters=True),
            Member("Honda", frequency=96),
            Member("Rolls-Royce", frequency=7),
            Member("Toyota", aliases=["トヨタ"], frequency=80),
            Member("Volkswagen Group", aliases=["Volkswagen", "VW"], frequency=61),
            Member("Škoda"),
        ],
    )


def test_stale_set_is_read_but_not_exported():
    saved_set = SetFile(FIXTURE_DIRECTORY / "stale.ilk").read()
    assert saved_set == SavedSet(seeds=["Honda"], stale=True)
    with pytest.raises(InvalidRequestError, match="--save"):
        export(saved_set, "text")


@pytest.mark.parametrize("format_name", ["text", "csv", "jsonl", "spacy", "synonyms"])
def test_export_matches_released_export(format_name):
    export_format = EXPORT_FORMATS[format_name]
    expected_content = (FIXTURE_DIRECTORY / f"cars{export_format.suffix}").read_bytes()
    text = export(SetFile(FIXTURE_DIRECTORY / "cars.ilk").read(), format_name)
    assert text.encode(export_format.file_encoding) == expected_content


@pytest.mark.parametrize("file_name", ["cars.ilk", "stale.ilk"])
def test_set_is_written_back_byte_for_byte(file_name, tmp_path):
    released_file = SetFile(FIXTURE_DIRECTORY / file_name)
    new_file = SetFile(tmp_path / file_name)
    new_file.create(released_file.read())
    assert new_file.path.read_bytes() == released_file.path.read_bytes()


def test_edit_changes_only_the_affected_lines(tmp_path):
    path = shutil.copyfile(FIXTURE_DIRECTORY / "cars.ilk", tmp_path / "cars.ilk")
    original_content = path.read_bytes()
    with SetFile(path).editing() as saved_set:
        saved_set.decide("Yamaha", "exclude")
    expected_content = original_content.replace(b'"verdict": "reject"', b'"verdict": "exclude"')
    expected_content = expected_content.replace(b'"stale": false', b'"stale": true')
    assert path.read_bytes() == expected_content
