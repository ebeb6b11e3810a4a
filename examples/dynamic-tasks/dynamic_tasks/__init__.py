"""Celery tasks that run, list and repeat functions added while the workers run.

Put `dynamic_tasks` in the app's `include`, and name the packages in `dynamic_packages`.
"""

from dynamic_tasks.calls import list_functions, run
from dynamic_tasks.series import cancel, repeat

__all__ = ["cancel", "list_functions", "repeat", "run"]
