from hypothesis import given
from hypothesis import strategies as st

from ilk.indexing.sharding import load_shard_documents, write_shards
from ilk.parsers.document import Document
from ilk.storage.workspace import Workspace


def split_into_shards(directory, documents, shard_bytes):
    workspace = Workspace(directory)
    write_shards(workspace, documents, {"shard_bytes": shard_bytes, "language": "en"})
    return [load_shard_documents(shard) for shard in workspace.iter_shards()]


@given(st.lists(st.integers(1, 30), min_size=1, max_size=12), st.integers(1, 60))
def test_shards_keep_document_order_and_end_at_the_size_limit(tmp_path_factory, sizes, shard_bytes):
    documents = [Document(str(index), "a" * size, url="東京") for index, size in enumerate(sizes)]
    shards = split_into_shards(tmp_path_factory.mktemp("shards"), documents, shard_bytes)
    assert [document for shard in shards for document in shard] == documents
    for shard in shards:
        assert shard
        assert sum(len(document.text) for document in shard[:-1]) < shard_bytes


def test_end_of_the_input_is_split_into_equal_shards(tmp_path):
    documents = [Document(str(index), "a") for index in range(360)]
    shards = split_into_shards(tmp_path, documents, 100)
    assert [len(shard) for shard in shards] == [100, 100, 40, 40, 40, 40]
