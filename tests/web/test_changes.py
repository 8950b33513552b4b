from copy import deepcopy

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from ilk.errors import InvalidRequestError
from ilk.sets import SavedSet
from ilk.sets.serialization import parse_set, serialize_set
from ilk.web.changes import Change

NAMES = st.sampled_from(["a", "b", "c", "d", "東京"])
SPELLING_LISTS = st.lists(NAMES, min_size=1, max_size=3)
CHANGES = st.builds(
    Change,
    action=st.sampled_from(["decide", "merge", "split", "rename", "seed", "unseed", "label", "cut"]),
    entry=SPELLING_LISTS,
    into=SPELLING_LISTS,
    text=NAMES,
    verdict=st.sampled_from(["", "accept", "reject", "exclude"]),
    cut=st.none() | st.floats(0, 1),
)


@settings(suppress_health_check=[HealthCheck.too_slow])
@given(st.lists(CHANGES, max_size=12))
def test_any_changes_can_be_saved_and_undone(changes):
    saved_set = SavedSet(["a"])
    history = []
    for change in changes:
        changed_set = deepcopy(saved_set)
        try:
            undo_record = change.apply_to(changed_set)
        except InvalidRequestError:
            continue
        text = serialize_set(changed_set)
        assert serialize_set(parse_set(text.encode())) == text
        history.append((saved_set, undo_record))
        saved_set = changed_set

    for expected_set, undo_record in reversed(history):
        undo_record.revert_change(saved_set)
        # An undo does not restore the order of the seeds.
        saved_set.seeds.sort()
        expected_set.seeds.sort()
        assert serialize_set(saved_set) == serialize_set(expected_set)


def test_unknown_nested_field_is_rejected():
    undo = {"before": {"decisions": [{"spellings": ["a"], "typo": 1}]}, "after": {}}
    with pytest.raises(ValidationError, match="typo"):
        TypeAdapter(Change).validate_python({"action": "undo", "undo": undo})
