"""Train the models of `senses --method fused` on the model-labelled suites in benchmarks/suites/senses/fit.

    python -m training.sense_models CORPORA_DIRECTORY [--output FILE] [--work DIRECTORY] [--folds N]

CORPORA_DIRECTORY holds web.jsonl and simplewiki.jsonl, plain or compressed. With --folds nothing is saved:
the classes are split into folds, and each query is scored by models that saw none of its classes.
"""

import argparse
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from benchmarks.corpora import build_cached_index, find_corpus_file
from benchmarks.senses_metrics import RANK_CUTOFF, compute_mndcg, compute_ndcg
from benchmarks.suites import SUITES_DIRECTORY
from ilk.arrays import Array, BoolArray, FloatArray, IntArray, lengths_to_offsets
from ilk.errors import NotFoundError
from ilk.evaluation.suite import Suite, make_name_key
from ilk.services.classes.candidate_features import compute_pair_features, compute_quality_features
from ilk.services.classes.list_index import ListIndex
from ilk.services.classes.options import SenseOptions
from ilk.services.classes.sense_candidates import CandidateBuilder, ClassCandidate
from ilk.services.classes.sense_models import (
    MODEL_FILE,
    BinaryClassifier,
    RegressionForest,
    SenseModels,
    save_sense_models,
)
from ilk.services.classes.sense_ranker import rank_members, select_classes
from ilk.storage.index_directory import IndexDirectory
from ilk.storage.index_version import IndexVersion
from training.provenance import describe_provenance

TRAINING_SUITES_DIRECTORY = SUITES_DIRECTORY / "senses" / "fit"
# Each names a corpus and its suite. Their order is that of the examples, so it affects the weights.
CORPUS_NAMES = ("web", "simplewiki")
TRAINING_COMMAND = "python -m training.sense_models CORPORA_DIRECTORY"

# The training data.
EXTRA_QUERY_POSITIONS = range(0, 30, 2)  # the members of each gold class that also become queries
MIN_QUERY_LISTS = 4  # a query term in fewer lists is skipped
SCORED_MEMBER_COUNT = 2 * RANK_CUTOFF  # more than the cutoff, since nDCG skips a member's further names
MIN_SEED_PURITY = 0.45  # the fraction of its seeds in one gold class, for a candidate to train membership
MIN_GOOD_NDCG = 0.55  # above this, a candidate counts as one of the gold classes
AMBIGUOUS_QUERY_WEIGHT = 2  # of the candidates of a term with several gold classes
DISTINCT_PAIR_WEIGHT = 3  # of a pair of candidates that are different gold classes

# The models.
NETWORK_COUNT = 2
HIDDEN_SIZE = 16  # of each network
SCALE_SMOOTHING = 1e-2  # added to each feature's standard deviation, which may be zero
TREE_COUNT = 60


class TrainingQuery(NamedTuple):
    """A query term with its gold classes and its class candidates."""

    term: str
    class_names: list[str]
    gold_classes: list[dict[str, int]]  # for each class, the member id of each name key
    builder: CandidateBuilder
    candidates: list[ClassCandidate]

    def compute_gold_membership(self, items: IntArray) -> BoolArray:
        """Return which of `items` each gold class has, shape (len(gold_classes), len(items))."""
        name_keys = [make_name_key(self.builder.list_index.get_name(item)) for item in items.tolist()]
        return np.array([[key in gold for key in name_keys] for gold in self.gold_classes], bool)

    def compute_ndcg_matrix(self, rankings: Sequence[IntArray]) -> FloatArray:
        """Return the nDCG of each ranking of items, shape (len(gold_classes), len(rankings))."""
        get_name = self.builder.list_index.get_name
        ranked_names = [
            [get_name(item) for item in items[:SCORED_MEMBER_COUNT].tolist()] for items in rankings
        ]
        return np.array(
            [[compute_ndcg(names, gold, self.term) for names in ranked_names] for gold in self.gold_classes]
        )

    def find_gold_class(self, candidate: ClassCandidate) -> int:
        """Return the index of the gold class that has most support in the candidate's matching lists.

        Two classes may share their top members, so those alone would not tell.
        """
        items, support = candidate.item_support
        return int((self.compute_gold_membership(items) @ support).argmax())


class Examples(NamedTuple):
    features: FloatArray  # (example_count, feature_count)
    targets: Array
    weights: IntArray


def add_member_queries(suite: Suite) -> Suite:
    """Return `suite` with more queries: each member of several classes, and some early members of each."""
    gold_classes = {class_name: suite.get_member_ids(class_name) for class_name in suite.classes}

    def find_class_names(name_key: str) -> list[str]:
        return [class_name for class_name, gold in gold_classes.items() if name_key in gold]

    terms_by_key = {make_name_key(query["term"]): query["term"] for query in suite.queries}
    for members in suite.classes.values():
        for position, (term, *_) in enumerate(members):
            name_key = make_name_key(term)
            if position in EXTRA_QUERY_POSITIONS or len(find_class_names(name_key)) > 1:
                terms_by_key.setdefault(name_key, term)
    queries = [
        {"term": term, "classes": find_class_names(name_key)} for name_key, term in terms_by_key.items()
    ]
    return suite._replace(queries=queries)


def build_training_queries(suite: Suite, version: IndexVersion) -> list[TrainingQuery]:
    """Return the queries of `suite` whose terms have enough lists and some class candidates."""
    list_index = version.get_component(ListIndex)
    queries = []
    for query in suite.queries:
        try:
            query_item = int(list_index.entry_items[list_index.resolve_entry(query["term"])])
        except NotFoundError:
            continue
        if len(list_index.item_postings.get_row(query_item)) < MIN_QUERY_LISTS:
            continue
        sample = list_index.sample_lists(query_item, SenseOptions().max_sampled_lists)
        builder = CandidateBuilder(version, query_item, sample)
        if candidates := builder.build_candidates():
            gold_classes = [suite.get_member_ids(class_name) for class_name in query["classes"]]
            queries.append(TrainingQuery(query["term"], query["classes"], gold_classes, builder, candidates))
    return queries


def fit_classifier(features: FloatArray, labels: BoolArray) -> BinaryClassifier:
    """Fit NETWORK_COUNT networks, and return one wider network whose logit is the mean of theirs."""
    mean = features.mean(axis=0)
    scale = features.std(axis=0) + SCALE_SMOOTHING
    standardized_features = (features - mean) / scale
    networks = []
    for seed in range(NETWORK_COUNT):
        network = MLPClassifier(
            (HIDDEN_SIZE,),
            alpha=0.3,
            batch_size=512,
            learning_rate_init=0.004,
            max_iter=15,
            random_state=seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            networks.append(network.fit(standardized_features, labels))

    # The standardization is folded into the hidden layer.
    hidden_weights = np.hstack([network.coefs_[0] for network in networks]) / scale[:, None]
    hidden_bias = np.concatenate([network.intercepts_[0] for network in networks]) - mean @ hidden_weights
    output_weights = np.concatenate([network.coefs_[1][:, 0] for network in networks]) / NETWORK_COUNT
    output_bias = np.mean([network.intercepts_[1] for network in networks], axis=0)
    parameters = (hidden_weights, hidden_bias, output_weights, output_bias)
    return BinaryClassifier(*(parameter.astype(np.float32) for parameter in parameters))


def convert_forest(model: ExtraTreesRegressor) -> RegressionForest:
    """Return the trees of a fitted scikit-learn forest as flat arrays."""
    trees = [estimator.tree_ for estimator in model.estimators_]
    node_counts = np.array([tree.node_count for tree in trees])
    values = [np.where(tree.feature < 0, tree.value.ravel(), tree.threshold) for tree in trees]
    right_offsets = [np.maximum(tree.children_right - np.arange(tree.node_count), 0) for tree in trees]
    return RegressionForest(
        roots=lengths_to_offsets(node_counts)[:-1],
        split_features=np.concatenate([tree.feature for tree in trees]).astype(np.int8),
        values=np.concatenate(values).astype(np.float32),
        right_offsets=np.concatenate(right_offsets).astype(np.int16),
    )


def fit_forest(batches: Sequence[Examples]) -> RegressionForest:
    model = ExtraTreesRegressor(TREE_COUNT, min_samples_leaf=5, max_features=0.3, random_state=0)
    model.fit(
        np.concatenate([batch.features for batch in batches]),
        np.concatenate([batch.targets for batch in batches]),
        np.concatenate([batch.weights for batch in batches]),
    )
    return convert_forest(model)


def fit_membership_model(queries: Sequence[TrainingQuery]) -> BinaryClassifier:
    """Fit whether an item is in the gold class that most of its candidate's seeds are in."""
    features = []
    labels = []
    for query in queries:
        for candidate in query.candidates:
            is_member = query.compute_gold_membership(candidate.items)
            seed_purities = is_member[:, : candidate.seed_count].mean(axis=1)
            if seed_purities.max() >= MIN_SEED_PURITY:
                features.append(np.delete(candidate.member_features, candidate.query_index, axis=0))
                labels.append(np.delete(is_member[seed_purities.argmax()], candidate.query_index))
    return fit_classifier(np.vstack(features), np.concatenate(labels))


def fit_sense_models(queries: Sequence[TrainingQuery]) -> SenseModels:
    """Fit the membership model, and then the other two on the candidates as it ranks them."""
    membership_model = fit_membership_model(queries)
    quality_examples = []
    distinctness_examples = []
    for query in queries:
        ranked_candidates = [rank_members(candidate, membership_model) for candidate in query.candidates]
        ndcgs = query.compute_ndcg_matrix([ranked.members for ranked in ranked_candidates]).max(axis=0)

        # The target is the square of the nDCG, so that a half-correct class is seldom returned.
        quality_features = compute_quality_features(query.builder.sample, ranked_candidates)
        query_weight = AMBIGUOUS_QUERY_WEIGHT if len(query.gold_classes) > 1 else 1
        quality_examples.append(Examples(quality_features, ndcgs**2, np.full(len(ndcgs), query_weight)))

        is_good = ndcgs > MIN_GOOD_NDCG
        is_good_pair = np.triu(np.outer(is_good, is_good), 1)
        gold_indices = np.array([query.find_gold_class(candidate) for candidate in query.candidates])
        is_distinct = (gold_indices != gold_indices[:, None])[is_good_pair]
        pair_features = compute_pair_features(query.builder, ranked_candidates)[is_good_pair]
        pair_weights = np.where(is_distinct, DISTINCT_PAIR_WEIGHT, 1)
        distinctness_examples.append(Examples(pair_features, is_distinct, pair_weights))
    return SenseModels(membership_model, fit_forest(quality_examples), fit_forest(distinctness_examples))


def evaluate_query(query: TrainingQuery, models: SenseModels) -> float:
    """Return the MnDCG@10 of the classes that `models` select for `query`."""
    classes = select_classes(query.builder, query.candidates, models, SenseOptions().max_members)
    return compute_mndcg(query.compute_ndcg_matrix([semantic_class.items for semantic_class in classes]))


def cross_validate(queries: Sequence[TrainingQuery], fold_count: int) -> FloatArray:
    """Return each query's MnDCG@10, by models fitted to the queries that share no class with its fold."""
    first_class_names = sorted({query.class_names[0] for query in queries})
    scores = np.zeros(len(queries))
    for fold in range(min(fold_count, len(first_class_names))):
        fold_classes = first_class_names[fold::fold_count]
        test_indices = [index for index, query in enumerate(queries) if query.class_names[0] in fold_classes]
        held_out_classes = {name for index in test_indices for name in queries[index].class_names}
        models = fit_sense_models(
            [query for query in queries if held_out_classes.isdisjoint(query.class_names)]
        )
        for index in test_indices:
            scores[index] = evaluate_query(queries[index], models)
    return scores


def _parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", metavar="CORPORA_DIRECTORY", type=Path)
    parser.add_argument(
        "--output",
        metavar="FILE",
        type=Path,
        default=MODEL_FILE,
        help="by default the shipped sense_models.npz",
    )
    parser.add_argument("--work", metavar="DIRECTORY", type=Path, help="cache the indexes here between runs")
    parser.add_argument("--folds", metavar="N", type=int, help="cross-validate with this many folds")
    options = parser.parse_args(arguments)
    if options.folds is not None and options.folds < 2:
        parser.error(f"--folds must be at least 2, not {options.folds}")
    if not options.output.parent.is_dir():
        parser.error(f"the directory of --output, {options.output.parent}, does not exist")
    return options


def _print_cross_validation(queries: Sequence[TrainingQuery], fold_count: int) -> None:
    scores = cross_validate(queries, fold_count)
    is_ambiguous = [len(query.gold_classes) > 1 for query in queries]
    print(f"MnDCG@10 of all: {scores.mean():.3f}; several classes: {scores[is_ambiguous].mean():.3f}")


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parse_arguments(arguments)
    corpus_files = [find_corpus_file(options.corpora, name) for name in CORPUS_NAMES]
    suite_files = [TRAINING_SUITES_DIRECTORY / f"{name}.json" for name in CORPUS_NAMES]
    provenance = describe_provenance(TRAINING_COMMAND, corpus_files, suite_files)
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = options.work or Path(temporary_directory)
        index_paths = [build_cached_index(options.corpora, name, work_directory) for name in CORPUS_NAMES]
        with threadpool_limits(1):  # so that the result does not depend on the core count
            queries = []
            for suite_file, index_path in zip(suite_files, index_paths, strict=True):
                suite = add_member_queries(Suite.load(suite_file))
                queries += build_training_queries(suite, IndexDirectory(index_path).open_version())
            if options.folds:
                _print_cross_validation(queries, options.folds)
            else:
                save_sense_models(fit_sense_models(queries), options.output, provenance)


if __name__ == "__main__":
    main()
