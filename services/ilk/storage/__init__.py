"""The index on disk: named arrays, their compression, immutable versions and the build workspace."""
