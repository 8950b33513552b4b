import ilk
from ilk.storage.index_directory import IndexDirectory

DOCUMENTS = {
    "first": "The cells were given LY294002 for a day. We shipped order PO7730012 by air.",
    "second": "Wortmannin was compared with LY294002 in mice.",
    "reply": "> We shipped order PO7730012 by air.",
    "template": "We shipped order PO7730013 by air.",
}


def load_token_names(path):
    return set(IndexDirectory(path).open_version().load_strings("symbol.names").to_list())


def test_only_a_code_that_recurs_outside_duplicates_is_indexed(tmp_path):
    corpus = ilk.build(DOCUMENTS, tmp_path / "index")
    token_names = load_token_names(tmp_path / "index")
    assert {"LY294002", "<id>"} <= token_names
    assert not {"PO7730012", "PO7730013"} & token_names
    assert list(corpus.expand("LY294002").seeds) == ["LY294002"]
    assert IndexDirectory(tmp_path / "index").open_version().metadata["sentences"] == 3


def test_update_changes_which_codes_recur(tmp_path):
    ilk.build(DOCUMENTS, tmp_path / "index")
    ilk.build({"third": "Nobody has seen PO7730012 since."}, tmp_path / "index", add=True, remove="second")
    assert load_token_names(tmp_path / "index") & {"LY294002", "PO7730012"} == {"PO7730012"}


def test_code_in_the_user_dictionary_need_not_recur(tmp_path):
    ilk.build(DOCUMENTS, tmp_path / "index", terms=["PO7730012", "PO7730013"])
    assert {"PO7730012", "PO7730013"} <= load_token_names(tmp_path / "index")
