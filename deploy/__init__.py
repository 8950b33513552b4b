"""Deployment files, and the tools that run the whole stack on one machine."""
