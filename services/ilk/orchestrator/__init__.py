"""The orchestrator: runs the rounds of an expansion over the services, and the stages of a build."""
