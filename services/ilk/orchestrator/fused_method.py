"""The default method: a learned ranker over all services' features, with the members rechosen each round.

It is named "fused" because the ranker fuses those features into one probability. `ilk.features.query` defines
seeds, members, negatives and candidates.
"""

import numpy as np

from ilk.arrays import FloatArray, IntArray, select_top_k, sort_unique
from ilk.orchestrator.internal_services import Services
from ilk.orchestrator.round_state import align_to_candidates, get_ranking_length, store_ranking
from ilk.rpc.conversion import decode_tensor, encode_tensor
from ilk.rpc.dispatch import call_concurrently
from ilk.v1 import classes_pb2, retrieval_pb2, scoring_pb2, topics_pb2
from ilk.v1.common_pb2 import CandidateSet
from ilk.v1.expansion_pb2 import RoundState

# A request with negatives gets one more, because their effect on the members takes a round to spread.
DEFAULT_ROUND_COUNT = 2
DEFAULT_MAX_NEW_MEMBERS = 30  # candidates that join the seeds as members after a round
# How many candidates the contexts generate. The raw lists generate half as many.
FIRST_ROUND_CANDIDATES = 300
LATER_ROUND_CANDIDATES = 400
CARRIED_CANDIDATES = 140  # the best of one round, which are scored again in the next
# The services also generate members and negatives, so each one past this count adds a candidate.
LABELED_TERM_ALLOWANCE = 100

type _CandidateResponse = (
    retrieval_pb2.GenerateContextCandidatesResponse | classes_pb2.GenerateListCandidatesResponse
)
type _FeatureResponse = (
    retrieval_pb2.ComputeContextFeaturesResponse
    | classes_pb2.ComputeListFeaturesResponse
    | topics_pb2.ComputeTopicFeaturesResponse
)


def _request_candidates(services: Services, state: RoundState, count: int) -> list[IntArray]:
    """Return up to `count` term ids from the members' contexts, and half as many from their lists."""
    source = state.reply.source
    context_request = retrieval_pb2.GenerateContextCandidatesRequest(
        source=source, query=state.query, count=count
    )
    list_request = classes_pb2.GenerateListCandidatesRequest(
        source=source, query=state.query, count=count // 2
    )
    responses: list[_CandidateResponse] = call_concurrently(
        (services.retrieval.GenerateContextCandidates, context_request),
        (services.classes.GenerateListCandidates, list_request),
    )
    return [decode_tensor(response.candidates) for response in responses]


class FusedMethod:
    """Implements ExpansionMethod. Training calls the three steps of `score_candidates` separately."""

    refits_topics = True

    def prepare_query(self, services: Services, state: RoundState) -> None:
        """The ranker needs nothing beyond what the request gives."""

    def get_round_count(self, state: RoundState) -> int:
        if state.request.rounds:
            return state.request.rounds
        return DEFAULT_ROUND_COUNT + 1 if state.query.negatives else DEFAULT_ROUND_COUNT

    def _is_last_round(self, state: RoundState) -> bool:
        return state.round + 1 == self.get_round_count(state)

    def score_candidates(self, services: Services, state: RoundState) -> tuple[IntArray, FloatArray, float]:
        candidates = self.generate_candidates(services, state)
        request = self.build_scoring_request(services, state, candidates)
        scores, score_threshold = self.apply_scores(state, services.scoring.ScoreCandidates(request))
        return candidates, scores, score_threshold

    def generate_candidates(self, services: Services, state: RoundState) -> IntArray:
        """Return sorted term ids: the members and negatives, the last round's best, and new candidates."""
        # Only the last round depends on `top`. It takes an eighth more, since some terms merge as aliases.
        required_count = get_ranking_length(state) * 9 // 8 if self._is_last_round(state) else 0
        labeled_terms = np.array([*state.query.members, *state.query.negatives], np.int32)
        carried_terms = decode_tensor(state.ranked_terms)[: max(CARRIED_CANDIDATES, required_count)]

        default_count = LATER_ROUND_CANDIDATES if state.round > 0 else FIRST_ROUND_CANDIDATES
        extra_count = max(len(labeled_terms) - LABELED_TERM_ALLOWANCE, 0)
        new_terms = _request_candidates(services, state, max(default_count, required_count) + extra_count)
        return sort_unique(np.concatenate([labeled_terms, carried_terms, *new_terms]))

    def build_scoring_request(
        self, services: Services, state: RoundState, candidates: IntArray
    ) -> scoring_pb2.ScoreCandidatesRequest:
        """Collect each service's features of the sorted `candidates`."""
        previous_scores = align_to_candidates(state, state.scores, candidates, np.float32)
        scored_seeds = state.query.seeds[: len(state.seed_scores)]  # none in the first round
        previous_scores[candidates.searchsorted(scored_seeds)] = state.seed_scores[:]
        candidate_set = CandidateSet(
            query=state.query,
            candidates=encode_tensor(candidates),
            previous_scores=encode_tensor(previous_scores),
        )

        source = state.reply.source
        context_request = retrieval_pb2.ComputeContextFeaturesRequest(
            source=source, candidate_set=candidate_set
        )
        list_request = classes_pb2.ComputeListFeaturesRequest(source=source, candidate_set=candidate_set)
        topic_request = topics_pb2.ComputeTopicFeaturesRequest(
            source=source,
            candidate_set=candidate_set,
            refit=bool(state.query.negatives) and self._is_last_round(state),
        )
        responses: list[_FeatureResponse] = call_concurrently(
            (services.retrieval.ComputeContextFeatures, context_request),
            (services.classes.ComputeListFeatures, list_request),
            (services.topics.ComputeTopicFeatures, topic_request),
        )

        round_number = state.round + 1
        return scoring_pb2.ScoreCandidatesRequest(
            candidate_set=candidate_set,
            features=[response.features for response in responses],
            round=round_number,
            max_new_members=state.request.per_round * round_number or DEFAULT_MAX_NEW_MEMBERS,
        )

    def apply_scores(
        self, state: RoundState, response: scoring_pb2.ScoreCandidatesResponse
    ) -> tuple[FloatArray, float]:
        """Store the members, rivals and outlier seeds of `response`; return its scores and threshold."""
        del state.rivals[:]
        state.rivals.extend(response.rivals)
        state.query.members[:] = response.members
        state.query.weights[:] = response.weights
        seed_names = state.reply.seeds  # the fallback terms follow these in the query, and have no name
        state.reply.odd_seeds[:] = [
            seed_names[index] for index in response.outlier_seeds if index < len(seed_names)
        ]
        return decode_tensor(response.scores), response.score_threshold

    def update_ranking(
        self, state: RoundState, candidates: IntArray, scores: FloatArray, score_threshold: float
    ) -> None:
        """Rank all candidates but the seeds and negatives by this round's scores."""
        query = state.query
        user_term_indices = candidates.searchsorted([*query.seeds, *query.negatives])
        rankable_indices = np.delete(np.arange(len(candidates)), user_term_indices)
        order = rankable_indices[select_top_k(scores[rankable_indices], len(rankable_indices))]

        is_accepted = scores >= score_threshold
        acceptance_rounds = align_to_candidates(state, state.acceptance_rounds, candidates, np.int32)
        acceptance_rounds[is_accepted & (acceptance_rounds == 0)] = state.round
        accepted_count = int(is_accepted[order].sum())
        store_ranking(state, candidates[order], scores[order], acceptance_rounds[order], accepted_count)
        state.seed_scores[:] = scores[candidates.searchsorted(query.seeds[:])].tolist()
