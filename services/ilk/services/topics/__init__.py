"""The topics service: topic models of the documents, and the features of terms that they give.

In the notation of Sadamitsu et al. 2012, z is a topic, d a document and v a word. A *word* is a term in the
vocabulary of the topic models, and its id is its term id.

A *refit* (Interactive Unigram Mixtures) is a small model that is trained for one query. It splits the *parent
topic*, which best fits the seeds, into *child topics*: one for the class, one for each negative class, and
*free topics* for the other documents. A child's *supervised terms* assign the documents that mention them to
it: the seeds and attributes, or a negative class's members and class label. A free topic has none.
"""
