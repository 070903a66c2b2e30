"""Hearing what the product logs."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def listening(hear: Callable[[logging.LogRecord], object], level: int) -> Iterator[None]:
    """Passes the product's log records to `hear` as well."""

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            hear(record)

    logger, listener = logging.getLogger("talent_pipeline"), Listener(level)
    before = logger.level
    logger.setLevel(min(level, logger.getEffectiveLevel()))
    logger.addHandler(listener)
    try:
        yield
    finally:
        logger.removeHandler(listener)
        logger.setLevel(before)
