"""The build steps that train both topic models, as map-reduce EM over blocks of shards.

A block is the set of shards that one map task reads. Block n saves its results in the store of shard n, and
they are summed in block order, so the result does not depend on the number of workers.
"""

import math
from collections.abc import Iterator
from functools import partial, reduce

import numpy as np
from scipy import sparse

from ilk.arrays import FloatArray
from ilk.extraction.term_ids import load_shard_tokens, load_term_counts, load_term_mentions
from ilk.features import lda
from ilk.features.matrix_builder import build_term_feature_matrix
from ilk.features.pair_counts import pack_pair_counts
from ilk.services.topics import unigram_mixture
from ilk.services.topics.bag_of_words import (
    MAX_VOCABULARY_SIZE,
    PACKED_OFFSETS_ARRAY,
    PACKED_WORDS_ARRAY,
    BagsOfWords,
)
from ilk.services.topics.features import TOPIC_FEATURE_GROUP
from ilk.services.topics.initialization import cluster_documents
from ilk.services.topics.model_store import LDA_MODEL, MIXTURE_MODEL, quantize_posterior
from ilk.services.topics.unigram_mixture import MixtureStatistics, UnigramMixture
from ilk.storage.array_store import ArrayStore
from ilk.storage.compression import concatenate_blocks
from ilk.storage.workspace import Stage, Step, Workspace, make_shard_step, make_single_step

STAGE_LABEL = "Learning topics"

DEFAULT_TOPIC_COUNT = 100
MIN_TOPIC_COUNT = 2
MIN_DOCUMENTS_PER_TOPIC = 20  # a tiny corpus gets fewer topics
MIN_WORD_FREQUENCY = 3  # rarer terms would only enlarge the models
MIN_VOCABULARY_SIZE = 2000
MAX_SHARDS_PER_BLOCK = 16  # bounds the memory of a map task
MAX_INITIALIZATION_DOCUMENTS = 20_000

MIXTURE_PASSES = 3
LDA_PASSES = 4
LDA_ITERATIONS_PER_PASS = 5  # on one block, while the other blocks' counts stay fixed
LDA_PRIORS = lda.DirichletPriors(alpha=0.1, beta=0.02)

LOG_PROBABILITY_RESOLUTION = 16  # steps to one unit of a stored log p(v|z); finer steps would not compress
STORED_TOPICS_PER_DOCUMENT = {MIXTURE_MODEL: 2, LDA_MODEL: 8}

# Workspace arrays.
BAGS_RECORD = "bags"
_MIXTURE_STATISTICS_RECORD = "um.statistics"
_MIXTURE_WORD_COUNTS_ARRAY = "um.by_word"


def _get_mixture_key(completed_passes: int) -> str:
    return f"um-{completed_passes}"


def _get_lda_key(completed_passes: int) -> str:
    return f"lda-{completed_passes}"


def _compute_vocabulary_size(workspace: Workspace) -> int:
    """Return the number of word ids, which includes the sentence boundary."""
    term_counts = load_term_counts(workspace)[:MAX_VOCABULARY_SIZE]
    frequent_count = int((term_counts >= MIN_WORD_FREQUENCY).sum())
    return min(len(term_counts), max(MIN_VOCABULARY_SIZE, 1 + frequent_count))


def _compute_topic_count(workspace: Workspace) -> int:
    supported_count = workspace.settings["documents"] // MIN_DOCUMENTS_PER_TOPIC
    default_count = max(MIN_TOPIC_COUNT, min(DEFAULT_TOPIC_COUNT, supported_count))
    return workspace.settings.get("topics") or default_count


def count_blocks(workspace: Workspace) -> int:
    """Return the block count. It depends on the input alone, and is even so that two workers stay busy."""
    block_pair_count = math.ceil(workspace.shard_count / (2 * MAX_SHARDS_PER_BLOCK))
    return min(workspace.shard_count, 2 * block_pair_count)


def _list_block_shards(workspace: Workspace, block_index: int) -> range:
    """Return a block's shard indices. They are strided, so it sees all subjects of a sorted corpus."""
    return range(block_index, workspace.shard_count, count_blocks(workspace))


def load_shard_word_counts(workspace: Workspace, shard: ArrayStore) -> sparse.csr_array:
    """Return the word counts of `shard`, shape (document_count, vocabulary_size)."""
    return shard.load_record(BAGS_RECORD, BagsOfWords).to_matrix(_compute_vocabulary_size(workspace))


def _load_block_word_counts(workspace: Workspace, block_index: int) -> sparse.csr_array:
    shards = map(workspace.get_shard, _list_block_shards(workspace, block_index))
    return sparse.vstack([load_shard_word_counts(workspace, shard) for shard in shards], format="csr")


def load_lda_word_topic_counts(store: ArrayStore, completed_passes: int) -> FloatArray:
    """Return LDA's expected counts, shape (vocabulary_size, topic_count), of one block or of the corpus."""
    return store.load_array(f"{_get_lda_key(completed_passes)}.by_word")


def save_bags_of_words(workspace: Workspace, shard_index: int) -> None:
    """Count the words of a shard's documents, and save them for training and in the index's format."""
    shard = workspace.get_shard(shard_index)
    document_count = len(shard.load_strings("document_ids").offsets) - 1
    tokens = load_shard_tokens(workspace, shard_index)
    bags = BagsOfWords.from_tokens(tokens, document_count, _compute_vocabulary_size(workspace))
    shard.save(BAGS_RECORD, bags)
    bags.save_packed(shard)


def initialize_mixture(workspace: Workspace) -> None:
    """Save the mixture from which both models start, estimated from clusters of a sample of the documents."""
    stride = workspace.settings["documents"] // MAX_INITIALIZATION_DOCUMENTS + 1
    shard_samples = [load_shard_word_counts(workspace, shard)[::stride] for shard in workspace.iter_shards()]
    word_counts = sparse.vstack(shard_samples, format="csr")
    del shard_samples  # the SVD sets this step's peak memory
    assignments = cluster_documents(word_counts, _compute_topic_count(workspace))
    statistics = unigram_mixture.compute_statistics(word_counts, assignments)
    workspace.common.save(_get_mixture_key(0), unigram_mixture.run_m_step(statistics))


def map_mixture_pass(completed_passes: int, workspace: Workspace, block_index: int) -> None:
    """Run the mixture's E-step on one block."""
    model = workspace.common.load_record(_get_mixture_key(completed_passes), UnigramMixture)
    statistics = unigram_mixture.run_e_step(model, _load_block_word_counts(workspace, block_index))
    workspace.get_shard(block_index).save(_MIXTURE_STATISTICS_RECORD, statistics)


def _add_statistics(first: MixtureStatistics, second: MixtureStatistics) -> MixtureStatistics:
    return MixtureStatistics(*map(np.add, first, second, strict=True))


def reduce_mixture_pass(completed_passes: int, workspace: Workspace) -> None:
    """Sum the blocks' statistics, and run the mixture's M-step."""
    block_statistics = (
        workspace.get_shard(block_index).load_record(_MIXTURE_STATISTICS_RECORD, MixtureStatistics)
        for block_index in range(count_blocks(workspace))
    )
    statistics = reduce(_add_statistics, block_statistics)
    workspace.common.save(_get_mixture_key(completed_passes + 1), unigram_mixture.run_m_step(statistics))
    workspace.common.save(_MIXTURE_WORD_COUNTS_ARRAY, statistics.word_topic_counts)


def _initialize_lda(workspace: Workspace, word_counts: sparse.csr_array) -> lda.SufficientStatistics:
    """Run an E-step with the initial mixture's topics, which saves most of EM's slow early iterations."""
    mixture = workspace.common.load_record(_get_mixture_key(0), UnigramMixture)
    word_distributions = np.exp(mixture.log_word_probabilities)
    uniform_topics = np.ones((word_counts.shape[0], word_distributions.shape[1]), np.float32)
    statistics, _ = lda.run_e_step(word_counts, uniform_topics, word_distributions)
    return statistics


def map_lda_pass(completed_passes: int, workspace: Workspace, block_index: int) -> None:
    """Run LDA's EM on one block, against the other blocks' counts from the previous pass."""
    block_store = workspace.get_shard(block_index)
    word_counts = _load_block_word_counts(workspace, block_index)
    if completed_passes:
        statistics = block_store.load_record(_get_lda_key(completed_passes), lda.SufficientStatistics)
        corpus_counts = load_lda_word_topic_counts(workspace.common, completed_passes)
        other_counts = np.maximum(corpus_counts - statistics.by_word, 0)
    else:
        statistics = _initialize_lda(workspace, word_counts)
        # The other blocks have no counts yet, so each is assumed to equal this one.
        other_counts = statistics.by_word * np.float32(count_blocks(workspace) - 1)
    statistics = lda.run_em(word_counts, statistics, other_counts, LDA_PRIORS, LDA_ITERATIONS_PER_PASS)
    block_store.save(_get_lda_key(completed_passes + 1), statistics)


def reduce_lda_pass(completed_passes: int, workspace: Workspace) -> None:
    """Sum the blocks' word-topic counts."""
    block_counts = (
        load_lda_word_topic_counts(workspace.get_shard(block_index), completed_passes + 1)
        for block_index in range(count_blocks(workspace))
    )
    workspace.common.save(f"{_get_lda_key(completed_passes + 1)}.by_word", reduce(np.add, block_counts))


def _save_posterior(shard: ArrayStore, model_name: str, posterior: FloatArray) -> None:
    top_topics, top_probabilities = quantize_posterior(posterior, STORED_TOPICS_PER_DOCUMENT[model_name])
    shard.save(f"{model_name}.topics", top_topics)
    shard.save(f"{model_name}.shares", top_probabilities)


def _save_term_topic_counts(workspace: Workspace, shard_index: int, mixture_posterior: FloatArray) -> None:
    """Count each mention in a shard under the most probable topic of its document."""
    tokens = load_shard_tokens(workspace, shard_index)
    mentions = load_term_mentions(workspace, shard_index, tokens)
    mention_topics = mixture_posterior.argmax(axis=1)[tokens.document_indices[mentions.starts]]
    pair_counts = pack_pair_counts(mention_topics, mentions.ids)
    workspace.get_shard(shard_index).save(TOPIC_FEATURE_GROUP.name, pair_counts)


def save_document_topics(workspace: Workspace, block_index: int) -> None:
    """Save the top topics of a block's documents under both models, and its term-topic counts."""
    mixture = workspace.common.load_record(_get_mixture_key(MIXTURE_PASSES), UnigramMixture)
    lda_counts = workspace.get_shard(block_index).load_array(f"{_get_lda_key(LDA_PASSES)}.by_document")
    start = 0
    for shard_index in _list_block_shards(workspace, block_index):
        shard = workspace.get_shard(shard_index)
        word_counts = load_shard_word_counts(workspace, shard)
        end = start + word_counts.shape[0]
        mixture_posterior, _ = unigram_mixture.compute_posterior(mixture, word_counts)
        lda_posterior = lda.estimate_topic_distributions(lda_counts[start:end], LDA_PRIORS)
        _save_posterior(shard, MIXTURE_MODEL, mixture_posterior)
        _save_posterior(shard, LDA_MODEL, lda_posterior)
        _save_term_topic_counts(workspace, shard_index, mixture_posterior)
        start = end


def _save_model(
    workspace: Workspace, model_name: str, word_topic_counts: FloatArray, log_word_probabilities: FloatArray
) -> None:
    """Write the four arrays of a `TopicModel` to the index."""
    output = workspace.output
    shards = list(workspace.iter_shards())
    rounded = np.round(log_word_probabilities * LOG_PROBABILITY_RESOLUTION) / LOG_PROBABILITY_RESOLUTION
    output.save(f"{model_name}.sizes", word_topic_counts.sum(axis=0))
    output.save(f"{model_name}.log_words", rounded.astype(np.float16))
    output.save_concatenated(f"{model_name}.topics", shards)
    output.save_concatenated(f"{model_name}.shares", shards)


def save_models(workspace: Workspace) -> None:
    """Write both models and the bags of words to the index."""
    mixture = workspace.common.load_record(_get_mixture_key(MIXTURE_PASSES), UnigramMixture)
    mixture_counts = workspace.common.load_array(_MIXTURE_WORD_COUNTS_ARRAY)
    _save_model(workspace, MIXTURE_MODEL, mixture_counts, mixture.log_word_probabilities)

    lda_counts = load_lda_word_topic_counts(workspace.common, LDA_PASSES)
    lda_word_distributions = lda.estimate_word_distributions(lda_counts, LDA_PRIORS)
    _save_model(workspace, LDA_MODEL, lda_counts, np.log(lda_word_distributions))

    shards = list(workspace.iter_shards())
    workspace.output.save_concatenated_offsets(PACKED_OFFSETS_ARRAY, shards)
    concatenate_blocks(shards, PACKED_WORDS_ARRAY, workspace.output)


def build_term_topic_matrix(workspace: Workspace) -> None:
    build_term_feature_matrix(workspace, TOPIC_FEATURE_GROUP)


def _generate_em_stages() -> Iterator[Stage]:
    """Yield a map stage and a reduce stage for each pass. The two models share these stages."""
    for completed_passes in range(max(LDA_PASSES, MIXTURE_PASSES)):
        map_steps = []
        reduce_steps = []
        if completed_passes < LDA_PASSES:
            map_steps.append(Step(partial(map_lda_pass, completed_passes), count_blocks))
            reduce_steps.append(make_single_step(partial(reduce_lda_pass, completed_passes)))
        if completed_passes < MIXTURE_PASSES:
            map_steps.append(Step(partial(map_mixture_pass, completed_passes), count_blocks))
            reduce_steps.append(make_single_step(partial(reduce_mixture_pass, completed_passes)))
        # The last pass's statistics stay for `save_document_topics`.
        obsolete_record = _get_lda_key(min(completed_passes, LDA_PASSES - 1))
        yield Stage(STAGE_LABEL, map_steps, obsolete_arrays=[obsolete_record])
        yield Stage(STAGE_LABEL, reduce_steps)


COUNTING_STEPS = [make_shard_step(save_bags_of_words)]
INITIALIZATION_STEPS = [make_single_step(initialize_mixture)]
TRAINING_STAGES = [
    *_generate_em_stages(),
    Stage(STAGE_LABEL, [Step(save_document_topics, count_blocks)]),
    Stage(STAGE_LABEL, [make_single_step(save_models), make_single_step(build_term_topic_matrix)]),
]
