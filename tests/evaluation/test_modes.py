from unittest.mock import Mock

import pytest

from ilk.errors import NotFoundError, SetupError
from ilk.evaluation import Suite
from ilk.evaluation.measures import Result
from ilk.evaluation.modes import score_expansion

QUERY = {"class": "even", "seeds": ["0"], "attributes": ["two"], "negatives": ["99"]}
SUITE = Suite("", {"even": [[str(value)] for value in range(0, 14, 2)]}, [QUERY])


@pytest.mark.parametrize(
    ("mode", "expected_request"),
    [
        ("seeds", {"seeds": ["0"]}),
        ("guided", {"seeds": ["0"], "attributes": ["two"], "negatives": ["99"]}),
        ("review", {"seeds": ["0", "2", "4", "6", "8", "10"], "negatives": ["1", "3", "5", "7", "9"]}),
        ("reject", {"seeds": ["0"], "negatives": ["1", "3", "5"]}),
    ],
)
def test_mode_determines_final_request(mode, expected_request):
    expand = Mock(return_value=[Result(str(value)) for value in range(20)])
    score_expansion(SUITE, expand, mode)
    expand.assert_called_with(expected_request | {"top": 400})


def test_labeled_results_are_excluded_before_and_after_feedback():
    def expand(request):
        step = 2 if "negatives" in request else 1
        return [Result(str(value)) for value in range(0, 20, step)]

    assert score_expansion(SUITE, expand, "review").means == {"map_before": 0.5, "map": 1}


def test_rejected_request_scores_zero():
    report = score_expansion(SUITE, Mock(side_effect=NotFoundError("no such seed")))
    assert report.means["map"] == 0
    assert report.to_dict()["errors"] == ["no such seed"]


def test_other_errors_propagate():
    with pytest.raises(SetupError):
        score_expansion(SUITE, Mock(side_effect=SetupError()))
