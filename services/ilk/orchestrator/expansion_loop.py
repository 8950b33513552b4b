"""The one round loop: `start_expansion`, `run_round` until the state is done, then `build_response`.

The state is a message, so it can be saved between any two calls and resumed by another process.
"""

from itertools import batched, islice

from ilk.errors import InvalidRequestError, NotFoundError, format_unknown_name
from ilk.orchestrator.bootstrapping_method import BootstrappingMethod
from ilk.orchestrator.fused_method import FusedMethod
from ilk.orchestrator.internal_services import Services
from ilk.orchestrator.request_validation import get_top, list_name_groups, validate_request
from ilk.orchestrator.round_state import ExpansionMethod
from ilk.rpc.conversion import decode_tensor
from ilk.v1 import retrieval_pb2
from ilk.v1.common_pb2 import Source, TermClass
from ilk.v1.expansion_pb2 import ExpandRequest, ExpandResponse, RoundState
from ilk.v1.topics_pb2 import DescribeTopicsRequest

DEFAULT_METHOD = "fused"
METHODS: dict[str, ExpansionMethod] = {
    "fused": FusedMethod(),
    "lda": BootstrappingMethod("lda"),
    "um": BootstrappingMethod("um"),
    "um-negatives": BootstrappingMethod("um", second_stage_model=""),
    "ium": BootstrappingMethod("um", second_stage_model="ium"),
}
WORDS_PER_TOPIC = 8  # in a response's topics
MAX_REPORTED_SEEDS = 5  # unknown seeds that an error message names

type NamesByTermId = dict[int, str]


def get_method(name: str) -> ExpansionMethod:
    """Return the method called `name`, in any case, or the default for an empty name."""
    try:
        return METHODS[name.lower() or DEFAULT_METHOD]
    except KeyError:
        raise InvalidRequestError(
            f'There is no method "{name[:40]}". Use one of {", ".join(METHODS)}.'
        ) from None


def start_expansion(services: Services, request: ExpandRequest, version: str = "") -> RoundState:
    """Validate `request` and resolve its names, in the index version `version` or else the current one."""
    validate_request(request)
    method = get_method(request.method)
    state = RoundState(request=request)
    term_groups, fallback_terms = _resolve_names(services, state, version)
    seeds, negatives, attributes, excluded_terms, *class_groups = term_groups

    user_classes = []
    grouped_negatives: NamesByTermId = {}
    for label, members in batched(class_groups, 2, strict=True):
        if members:
            user_classes.append(TermClass(label=next(iter(label), 0), members=members))
            grouped_negatives |= members
    ungrouped_negatives = [term_id for term_id in negatives if term_id not in grouped_negatives]
    all_negatives = negatives | grouped_negatives
    for term_id, name in all_negatives.items():
        if term_id in seeds:
            raise InvalidRequestError(f'"{name}" is both a seed and a negative. Give it as one or the other.')

    # A fallback term guides the ranking as a seed does, but the reply does not list it as one.
    seed_terms = list(
        dict.fromkeys([*seeds, *(term for term in fallback_terms if term not in all_negatives)])
    )
    if not seed_terms:
        raise NotFoundError(_describe_unknown_seeds(state))

    state.reply.seeds.extend(seeds.values())
    state.excluded_terms.extend(excluded_terms)
    query = state.query
    query.seeds.extend(seed_terms)
    query.members.extend(seed_terms)
    query.weights.extend([1.0] * len(seed_terms))
    query.attributes.extend(attributes)
    method.prepare_query(services, state)
    if ungrouped_negatives:
        query.negatives.extend(ungrouped_negatives)
        group_request = retrieval_pb2.GroupNegativesRequest(source=state.reply.source, query=query)
        query.negative_classes.extend(services.retrieval.GroupNegatives(group_request).negative_classes)
    query.negative_classes.extend(user_classes)
    query.negatives[:] = list(all_negatives)
    return state


def _resolve_names(
    services: Services, state: RoundState, version: str
) -> tuple[list[NamesByTermId], list[int]]:
    """Return the known terms of each of `list_name_groups`, and the fallback terms of the unknown seeds.

    This also records the index version and the unknown names in `state.reply`.
    """
    name_groups = list_name_groups(state.request)
    request = retrieval_pb2.ResolveNamesRequest(
        source=Source(corpus=state.request.corpus, version=version),
        groups=[retrieval_pb2.NameGroup(names=group.names, suggest=True) for group in name_groups],
    )
    response = services.retrieval.ResolveNames(request)
    state.reply.source.CopyFrom(response.source)

    resolutions = iter(response.resolutions)
    term_groups = []
    fallback_terms = []
    for field, names in name_groups:
        terms: NamesByTermId = {}
        for name, resolution in zip(names, islice(resolutions, len(names)), strict=True):
            if resolution.term_id:
                terms[resolution.term_id] = resolution.name
            else:
                state.reply.unknown.add(name=name, field=field, suggestions=resolution.suggestions)
                if field == "seeds" and resolution.fallback_term_id:
                    fallback_terms.append(resolution.fallback_term_id)
        term_groups.append(terms)
    return term_groups, fallback_terms


def _describe_unknown_seeds(state: RoundState) -> str:
    unknown_seeds = [unknown for unknown in state.reply.unknown if unknown.field == "seeds"]
    reported_seeds = unknown_seeds[:MAX_REPORTED_SEEDS]
    return " ".join(format_unknown_name(seed.name, seed.suggestions) for seed in reported_seeds)


def run_round(services: Services, state: RoundState) -> None:
    """Score candidates once, and update the members and the ranking in `state`."""
    method = get_method(state.request.method)
    candidates, scores, score_threshold = method.score_candidates(services, state)
    state.round += 1
    method.update_ranking(state, candidates, scores, score_threshold)
    if state.round >= method.get_round_count(state):
        state.done = True


def build_response(services: Services, state: RoundState) -> ExpandResponse:
    """Return the current ranking with names, a label and evidence. This works after any round."""
    query = state.query
    describe_request = retrieval_pb2.DescribeClassRequest(
        source=state.reply.source,
        query=query,
        ranked_terms=state.ranked_terms,
        count=get_top(state.request),
        evidence=state.request.evidence,
        accepted_count=state.accepted_count,
        hidden_terms=[*query.seeds, *query.negatives, *state.excluded_terms],
        rivals=state.rivals,
    )
    description = services.retrieval.DescribeClass(describe_request)
    response = ExpandResponse(
        label=description.label,
        attributes=description.attributes,
        rivals=description.rivals,
        entities=description.entities,
    )
    response.MergeFrom(state.reply)

    scores = decode_tensor(state.scores).tolist()
    acceptance_rounds = decode_tensor(state.acceptance_rounds).tolist()
    for entity, rank in zip(response.entities, description.ranks, strict=True):
        entity.score = scores[rank]
        entity.round = acceptance_rounds[rank] or state.round
        entity.accepted = rank < state.accepted_count

    if query.negative_classes and get_method(state.request.method).refits_topics:
        topics_request = DescribeTopicsRequest(
            source=state.reply.source, model="ium", query=query, word_count=WORDS_PER_TOPIC
        )
        response.topics.extend(services.topics.DescribeTopics(topics_request).topics)
    return response
