"""The lexicon and the sentences of an index.

A *term* is a word or a phrase that can be a member of a class, together with its aliases. Token id 0 is the
sentence boundary, the terms have the next ids by descending frequency, and all other words follow. So a term
id is a token id, and a `term_count` that is the length of an array by term id includes id 0.
"""
