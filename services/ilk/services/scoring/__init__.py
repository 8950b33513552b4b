"""The scoring service: ranks candidates by their features, and selects those that belong to the class."""
