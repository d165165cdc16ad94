"""Spaces out the starts of runs.

A run that is starting keeps the event loop busy, and one that waits for a model costs next to nothing. Started all at
once, many runs get nowhere together. Started one after another's end, they would wait for each other's models. So the
next one starts when the loop has time to spare.
"""

import asyncio
import time

NAP_SECONDS = 0.02
LATE_SECONDS = 0.01
CALM_NAPS = 10
LONGEST_WAIT_SECONDS = 30  # Other work in the process must not hold answers back for ever.


async def until_loop_is_calm() -> None:
    give_up, calm_naps = time.monotonic() + LONGEST_WAIT_SECONDS, 0
    while calm_naps < CALM_NAPS and (before := time.monotonic()) < give_up:
        await asyncio.sleep(NAP_SECONDS)
        on_time = time.monotonic() - before < NAP_SECONDS + LATE_SECONDS
        calm_naps = calm_naps + 1 if on_time else 0
