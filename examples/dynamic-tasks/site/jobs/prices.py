"""Plain functions: nothing here knows of Celery."""


def with_tax(cents: int, percent: int = 20) -> int:
    """Adds tax to a price."""
    return cents * (100 + percent) // 100
