"""Our implementations of published set expansion methods, over the terms of an ilk index."""
