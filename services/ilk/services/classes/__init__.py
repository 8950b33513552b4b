"""The classes service: the raw lists of a corpus, and the semantic classes (senses) of a term.

A *raw list* is a list as a document writes it, in a sentence or in markup. A *semantic class* is a set of
items of one type, and each class that holds a term is one *sense* of that term. The default method, "fused",
combines list and context statistics in trained models (`seed_clusters`, `sense_candidates`, `sense_ranker`).
The others are those of Zhang et al. 2009 (`baselines`).
"""
