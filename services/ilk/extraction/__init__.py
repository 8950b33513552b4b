"""Build steps that find the terms, aliases and coordination lists of a corpus."""
