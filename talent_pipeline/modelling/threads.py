"""How many threads the numeric libraries get. Idle ones spin, which on small work costs several times the work."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

PARALLEL_FROM = 500_000  # numbers in the training data


@contextmanager
def threads_for(size: int) -> Iterator[None]:
    """One thread for work on few numbers. It reaches only the libraries that are imported already.

    BLAS always gets one: between its small products, its idle threads starve torch's and LightGBM's.
    """
    small = size < PARALLEL_FROM
    with ExitStack() as stack:
        if small and (torch := sys.modules.get("torch")):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1, None if small else "blas"))
        yield
