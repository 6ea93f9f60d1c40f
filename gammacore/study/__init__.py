"""The same analyses over many files."""

from gammacore.study.pool import process_pool
from gammacore.study.recipe import Recipe
from gammacore.study.runner import run_study
from gammacore.study.summary import Study

__all__ = ["Recipe", "Study", "process_pool", "run_study"]
