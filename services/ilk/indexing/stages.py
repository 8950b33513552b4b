"""The build stages that turn sharded documents into token ids and terms, in order."""

from ilk.extraction import (
    abbreviations,
    alias_candidates,
    alias_evidence,
    context_counts,
    duplicate_sentences,
    overlapping_terms,
    rare_codes,
    span_detector,
    surface_forms,
    term_ids,
    vocabulary,
)
from ilk.indexing.shard_analysis import analyze_shard
from ilk.storage.workspace import Stage, Step, make_shard_step, make_single_step

ANALYSIS_STAGES = [
    Stage("Reading sentences", [make_shard_step(analyze_shard)], obsolete_arrays=["input"]),
    Stage(
        "Counting words",
        [
            make_single_step(vocabulary.merge_vocabularies),
            make_single_step(duplicate_sentences.mark_duplicate_sentences),
        ],
        obsolete_arrays=duplicate_sentences.FINGERPRINT_NAMES,
    ),
]

EXTRACTION_STAGES = [
    Stage(
        "Counting words",
        [
            make_single_step(rare_codes.find_rare_codes),
            vocabulary.WORD_ROWS.make_step(vocabulary.compute_word_attributes),
        ],
    ),
    Stage("Counting words", [make_single_step(vocabulary.concatenate_word_attributes)]),
    Stage("Counting words", [make_shard_step(context_counts.count_word_contexts)]),
    Stage(
        "Counting words",
        [
            make_single_step(context_counts.merge_word_context_counts),
            make_single_step(context_counts.merge_name_bigrams),
        ],
        obsolete_arrays=["word_uses"],
    ),
    Stage("Finding terms", [make_shard_step(span_detector.count_candidate_spans)]),
    Stage(
        "Finding terms",
        [
            Step(overlapping_terms.score_spans, overlapping_terms.count_scored_partitions),
            Step(span_detector.merge_span_counts, span_detector.count_span_partitions),
            make_shard_step(abbreviations.count_definitions),
        ],
        obsolete_arrays=["spans"],
    ),
    Stage("Finding terms", [make_single_step(span_detector.select_phrases)]),
    Stage("Finding terms", [make_single_step(overlapping_terms.select_overlapping_phrases)]),
    Stage(
        "Finding terms",
        [
            make_shard_step(surface_forms.segment_shard),
            surface_forms.FORM_ROWS.make_step(surface_forms.build_form_strings),
        ],
        obsolete_arrays=["words"],
    ),
    Stage(
        "Finding terms",
        [
            make_single_step(surface_forms.merge_form_context_counts),
            make_single_step(surface_forms.concatenate_form_partitions),
        ],
        obsolete_arrays=["form_uses"],
    ),
    Stage("Joining aliases", [surface_forms.FORM_ROWS.make_step(alias_candidates.generate_base_spellings)]),
    Stage(
        "Joining aliases",
        [
            make_single_step(alias_candidates.generate_alias_candidates),
            make_single_step(alias_evidence.fit_topic_projection),
        ],
    ),
    Stage("Joining aliases", [make_shard_step(alias_evidence.collect_alias_evidence)]),
    Stage("Joining aliases", [make_single_step(term_ids.assign_term_ids)], obsolete_arrays=["form_evidence"]),
    Stage(
        "Joining aliases",
        [
            make_single_step(term_ids.sort_spellings),
            make_single_step(term_ids.save_term_names),
            make_shard_step(term_ids.write_shard_token_ids),
        ],
    ),
]
