"""Commands that reproduce the shipped models from a directory of corpora."""
