"""The Python API. The `ilk` package re-exports its public names."""
