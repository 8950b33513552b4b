"""Evaluate a method against gold labels."""

from ilk.evaluation.report import Report
from ilk.evaluation.runner import evaluate
from ilk.evaluation.suite import Suite

__all__ = ["Report", "Suite", "evaluate"]
