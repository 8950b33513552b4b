"""The tasks of a batch. Each runs one round of one request, from the state that the previous task saved."""

from functools import partial

from ilk.api.json_lines import decode_json_line, encode_json
from ilk.api.results import Expansion, Senses
from ilk.jobs.job_store import JobStore
from ilk.jobs.records import COORDINATOR_SUBTASK, ClaimedTask, PendingWrite
from ilk.jobs.service_resolver import ServiceResolver
from ilk.orchestrator.expansion_loop import build_response, run_round, start_expansion
from ilk.orchestrator.lookups import find_senses
from ilk.rpc.contract import parse_request
from ilk.v1.expansion_pb2 import ExpandRequest, RoundState
from ilk.v1.jobs_pb2 import Result
from ilk.v1.senses_pb2 import SensesRequest


def _parse_request_line(line: bytes) -> ExpandRequest | SensesRequest:
    """Parse a line of `--batch`. A line with the key "term" is a senses request."""
    fields = decode_json_line(line)
    if isinstance(fields, dict) and any(name.strip().lower() == "term" for name in fields):
        return parse_request(fields, SensesRequest(evidence=0))
    return parse_request(fields, ExpandRequest())


def run_query_task(claimed: ClaimedTask, store: JobStore, resolver: ServiceResolver) -> PendingWrite:
    """Do the work of a batch's task, and return the write that saves it."""
    task = claimed.task
    if task.subtask == COORDINATOR_SUBTASK:
        return partial(store.fan_out, task, claimed.job.total_count, resolver.resolve_source(claimed.job))

    source = claimed.job.source
    services = resolver.get_services(source)
    if claimed.round_state:
        state = RoundState.FromString(claimed.round_state)
    else:
        request = _parse_request_line(claimed.request_line)
        request.corpus = source.corpus
        if isinstance(request, SensesRequest):
            result = Result(number=task.subtask, senses=find_senses(services, request, source.version))
            reply_line = encode_json(Senses.from_proto(result.senses).to_dict())
            return partial(store.finish_request, task, reply_line, result.SerializeToString())
        state = start_expansion(services, request, source.version)

    if not state.done:
        run_round(services, state)
    if not state.done:
        return partial(store.save_round, task, state.SerializeToString())
    result = Result(number=task.subtask, expand=build_response(services, state))
    reply_line = encode_json(Expansion.from_proto(result.expand).to_dict())
    return partial(store.finish_request, task, reply_line, result.SerializeToString())
