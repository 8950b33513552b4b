"""Term representations that the services share: sparse term-feature matrices and dense embeddings.

At build time, `pair_counts` counts (feature, term) pairs, `matrix_builder` turns them into a weighted
sparse matrix, and `factorization` reduces matrices to embeddings. At query time, a `FeatureIndex`
generates candidates for an `ExpansionQuery` and computes the ranker's input features for them.

"Feature" has two uses here: a column of a term-feature matrix, such as one context of a term, and a row
of a `FeatureMatrix`, which is one input of the ranker.
"""
