"""AutoSwarm 1.0 signals a lost lease with a kind of CancelledError, which `except Exception` does not catch."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from opc_bridge.openopc.patching import LEASES, has_leases


class RunIsBusy(RuntimeError):
    """Another controller has the run. It is no failure: try again later."""


class LeaseLost(RuntimeError):
    pass


@contextmanager
def as_ordinary_errors() -> Iterator[None]:
    if not has_leases():
        yield
        return
    controller = import_module(LEASES)
    try:
        yield
    except controller.CompanyRunControllerBusy as error:
        raise RunIsBusy(str(error)) from None
    except controller.CompanyRunControllerLeaseLost as error:
        raise LeaseLost(f"The engine lost its lease on the run: {error}") from None
