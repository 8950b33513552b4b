import pytest

import ilk
from ilk.errors import InvalidRequestError
from ilk.v1.senses_pb2 import SearchListsRequest
from ilk.v1.terms_pb2 import CompleteTermRequest, LookUpTermsRequest
from tests.synthetic_corpus import write_corpus


def test_lookup_gives_a_term_or_suggestions(corpus):
    reply = corpus.orchestrator.LookUpTerms(LookUpTermsRequest(names=[" toyota", "Toyta", ""]))
    known, misspelled, blank = reply.lookups
    assert (known.name, known.term.name) == (" toyota", "Toyota") and known.term.frequency > 0
    assert not misspelled.HasField("term") and misspelled.suggestions[0] == "Toyota"
    assert not blank.HasField("term")
    assert reply.source.version


def test_completion_gives_the_most_frequent_first(corpus):
    terms = corpus.orchestrator.CompleteTerm(CompleteTermRequest(prefix="P", count=4)).terms
    assert len(terms) == 4 and all(term.name.lower().startswith("p") for term in terms)
    assert [term.frequency for term in terms] == sorted((term.frequency for term in terms), reverse=True)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("LookUpTerms", LookUpTermsRequest(names=["x"] * 10_001)),
        ("LookUpTerms", LookUpTermsRequest(names=["x" * 201])),
        ("CompleteTerm", CompleteTermRequest(prefix="x" * 201)),
        ("CompleteTerm", CompleteTermRequest(count=1001)),
        ("CompleteTerm", CompleteTermRequest(count=-1)),
    ],
)
def test_a_request_past_a_limit_is_refused(corpus, method, message):
    with pytest.raises(InvalidRequestError):
        getattr(corpus.orchestrator, method)(message)


def test_pages_hold_every_list_once(corpus):
    all_lists = list(corpus.lists("Georgia"))
    assert len(all_lists) == corpus.senses("Georgia").list_count > 7
    assert list(corpus.lists("Georgia", page_size=7)) == all_lists


def test_lists_are_filtered_by_pattern_and_domain(corpus):
    all_lists = list(corpus.lists("Georgia"))
    assert (
        list(corpus.lists("Georgia", pattern="pair"))
        == [raw_list for raw_list in all_lists if raw_list.pattern == "pair"]
        != []
    )
    domain = all_lists[-1].domain
    assert list(corpus.lists("Georgia", domain=domain)) == [
        raw_list for raw_list in all_lists if raw_list.domain == domain
    ]


def test_a_token_serves_only_its_own_search(corpus):
    search = corpus.orchestrator.SearchLists
    token = search(SearchListsRequest(term="Georgia", page_size=1)).next_page_token
    for term, page_token in (("Ohio", token), ("Georgia", "x")):
        with pytest.raises(InvalidRequestError, match="not from this search"):
            search(SearchListsRequest(term=term, page_token=page_token))


def test_a_rebuild_does_not_disturb_a_download(tmp_path):
    def build_lists(*other_items):
        records = [{"items": ["Tin", item]} for item in other_items]
        return ilk.build(write_corpus(tmp_path / "lists.jsonl", records), tmp_path / "index")

    raw_lists = build_lists("Zinc", "Lead").lists("Tin", page_size=1)
    build_lists("Gold", "Iron", "Neon")
    assert [raw_list.items[1] for raw_list in raw_lists] == ["Zinc", "Lead"]
