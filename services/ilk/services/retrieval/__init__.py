"""The retrieval service: name resolution, context features, class labels, tuples and evidence."""
