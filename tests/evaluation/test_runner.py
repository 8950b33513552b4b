import json

import pytest

from ilk.cli.main import main
from ilk.errors import InvalidRequestError
from ilk.evaluation import Suite, evaluate
from tests.synthetic_corpus import CLASS_MEMBERS


@pytest.fixture
def fruit_list_path(tmp_path):
    """A member list with one member that is not in the corpus. The file name looks like Rich markup."""
    path = tmp_path / "[b]fruits.txt"
    path.write_text("\n".join([*CLASS_MEMBERS["fruit"], "durian"]))
    return path


def test_evaluates_plain_member_list(corpus, fruit_list_path):
    report = evaluate(corpus, fruit_list_path, queries=2)
    assert len(report.rows) == 2
    assert report.absent == ["durian"]
    assert report.means["recall"] == pytest.approx(0.9)
    assert report.means["map"] > 0.8


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"method": "best"}, "no method"),
        ({"mode": "quick"}, "no mode"),
        ({"mode": "guided"}, "attributes or negatives"),
        ({"queries": 0}, "from 1"),
    ],
)
def test_invalid_option_raises_instead_of_scoring_zero(corpus, fruit_list_path, options, expected_message):
    with pytest.raises(InvalidRequestError, match=expected_message):
        evaluate(corpus, fruit_list_path, **options)


def test_fair_members_score_half_in_senses_suite(corpus, tmp_path):
    def evaluate_pear(good_members, fair_members):
        suite = {
            "task": "senses",
            "classes": {"a": good_members},
            "fair": {"a": fair_members},
            "queries": [{"term": "pear", "classes": ["a"]}],
        }
        path = tmp_path / "suite.json"
        path.write_text(json.dumps(suite))
        return evaluate(corpus, Suite.load(path)).means["mndcg"]

    score_as_good = evaluate_pear(CLASS_MEMBERS["fruit"], [])
    score_as_fair = evaluate_pear(CLASS_MEMBERS["car"], CLASS_MEMBERS["fruit"])
    assert score_as_good > 0.6
    assert score_as_fair == pytest.approx(score_as_good / 2)


@pytest.mark.parametrize("output_format", ["table", "text", "json"])
def test_command_prints_same_metrics_as_api(corpus, synthetic_index, fruit_list_path, capfd, output_format):
    arguments = ["evaluate", str(synthetic_index), str(fruit_list_path), "--queries", "1"]
    assert main([*arguments, "--format", output_format]) == 0
    stdout, stderr = capfd.readouterr()
    expected_report = evaluate(corpus, fruit_list_path, queries=1)
    assert "durian" in stderr
    assert "[b]fruits" in stdout
    if output_format == "json":
        assert json.loads(stdout) == expected_report.to_dict()
    else:
        assert f"{expected_report.means['f1']:.3f}" in stdout
