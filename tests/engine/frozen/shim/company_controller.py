"""Becomes `opc.core.company_controller`."""

import asyncio


class CompanyRunControllerBusy(RuntimeError):
    pass


class CompanyRunControllerLeaseLost(asyncio.CancelledError):
    pass
