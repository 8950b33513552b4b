"""Build steps that shard, analyze, archive and update a corpus."""
