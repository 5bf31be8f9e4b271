"""How a trial waits, and fails."""

import time
from collections.abc import Callable

# Whatever takes longer has hung.
LIMIT = 120


class TrialFailed(Exception):
    pass


def require(holds: object, problem: str) -> None:
    if not holds:
        raise TrialFailed(problem)


def wait_until(what: str, condition: Callable[[], object], limit: float = LIMIT) -> None:
    deadline = time.monotonic() + limit
    while not condition():
        require(time.monotonic() < deadline, f"waited {limit:.0f} s for {what}")
        time.sleep(0.2)
