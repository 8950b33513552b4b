"""`ilk serve` as one process."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import ilk
from ilk.api.loading import Address
from ilk.errors import InvalidRequestError, NotFoundError, SetupError
from ilk.rpc.service_registry import JOBS
from ilk.storage.index_directory import IndexDirectory
from ilk.v1.jobs_pb2 import GetJobRequest
from ilk.v1.orchestrator_pb2 import ListCorporaRequest, StreamExpandRequest
from tests.synthetic_corpus import CLASS_MEMBERS, generate_documents, write_corpus
from tests.waiting import wait_until


@pytest.fixture(scope="module")
def server_info(synthetic_index, tmp_path_factory):
    """The address of a server, and the index that it serves as "posts" beside "synthetic"."""
    posts = shutil.copytree(synthetic_index, tmp_path_factory.mktemp("served") / "posts")
    synthetic_copy = shutil.copytree(synthetic_index, posts.with_name("synthetic"))
    command = [sys.executable, "-m", "ilk", "serve", posts, synthetic_copy, "--listen", "127.0.0.1:0"]
    log = posts.with_name("log")
    with (
        log.open("w") as log_stream,
        subprocess.Popen(command, stderr=log_stream) as server,
    ):
        wait_until(lambda: "\n" in log.read_text())
        try:
            address = json.loads(log.read_text().splitlines()[0])["address"]
            yield SimpleNamespace(url=f"grpc://{address}", posts_index=posts)
        finally:
            server.terminate()
    assert server.returncode == 0


def test_each_corpus_is_named_after_its_directory(server_info, corpus):
    corpora = ilk.open(f"{server_info.url}/synthetic/").orchestrator.ListCorpora(ListCorporaRequest()).corpora
    assert [facts.source.corpus for facts in corpora] == ["posts", "synthetic"]
    assert corpora[1] == corpus.orchestrator.ListCorpora(ListCorporaRequest()).corpora[0]
    with pytest.raises(InvalidRequestError, match="posts, synthetic"):
        ilk.open(server_info.url)
    with pytest.raises(NotFoundError, match="posts, synthetic"):
        ilk.open(f"{server_info.url}/wiki")


def test_the_last_round_of_a_stream_is_the_whole_reply(server_info, corpus):
    stream_request = StreamExpandRequest(
        request={"corpus": "synthetic", "seeds": ["Honda", "Ford"], "evidence": 1}
    )
    rounds = list(ilk.open(f"{server_info.url}/synthetic").orchestrator.StreamExpand(stream_request))
    assert [response.round for response in rounds] == list(range(1, len(rounds) + 1))
    assert [response.done for response in rounds] == [False] * (len(rounds) - 1) + [True]
    assert rounds[0].reply.entities and rounds[-1].reply == corpus.orchestrator.Expand(stream_request.request)


def test_concurrent_calls_give_the_sequential_results(server_info, corpus):
    seeds = [names[start : start + 2] for names in CLASS_MEMBERS.values() for start in range(5)]
    remote = ilk.open(f"{server_info.url}/synthetic")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(remote.expand, seeds)) == list(map(corpus.expand, seeds))


def test_a_rebuild_and_a_rollback_are_picked_up_with_no_failed_call(server_info, tmp_path):
    remote = ilk.open(f"{server_info.url}/posts")
    index = IndexDirectory(server_info.posts_index)
    first_version = index.read_current_name()
    versions = []
    with ThreadPoolExecutor() as pool:
        build_future = pool.submit(
            ilk.build,
            write_corpus(tmp_path / "new.jsonl", generate_documents(200, 1)),
            index.path,
        )
        while not build_future.done():
            versions.append(remote.expand(["Honda"]).version)
    assert remote.expand(["Honda"]) == build_future.result().expand(["Honda"])
    assert first_version in versions and first_version != index.read_current_name()
    index.roll_back()
    assert remote.expand(["Honda"]).version == first_version


def test_without_redis_only_jobs_are_refused(server_info):
    with pytest.raises(SetupError, match="ILK_REDIS_URL"):
        Address.from_url(server_info.url).create_client(JOBS).GetJob(GetJobRequest(id="any"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serve"], "Name an INDEX"),
        (["serve", "--only", "orchestrator"], "ILK_RETRIEVAL"),
        (["serve", "no-such-index"], "ilk build"),
        (["serve", "--only", "scoring", "--listen", "50051"], "HOST:PORT"),
        (["expand", "grpc://nowhere", "Honda"], "HOST:PORT"),
        (["worker"], "ILK_REDIS_URL"),
    ],
)
def test_invalid_arguments_are_explained(run_ilk, arguments, cause):
    process = run_ilk(*arguments)
    assert process.returncode == 1 and cause in process.stderr and "Traceback" not in process.stderr


def list_imported_modules(*arguments):
    code = "import sys; from ilk.cli.main import main; assert not main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, *arguments]
    return set(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split())


def test_each_kind_of_query_imports_only_what_it_needs(server_info, synthetic_index):
    assert not list_imported_modules("expand", synthetic_index, "Honda") & {
        "grpc",
        "celery",
        "redis",
        "pydantic",
    }
    assert not list_imported_modules("expand", f"{server_info.url}/synthetic", "Honda") & {
        "numpy",
        "celery",
        "redis",
    }
