import time
from collections import Counter
from typing import Any

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from shadow_tasks.errors import Throttled


class RequestsPerMinute(BaseThrottle):
    """Stops a runaway client. Each server counts for itself: by account, or by address where there is none."""

    minute = 0
    requests: Counter[str] = Counter()

    def allow_request(self, request: Request, view: Any) -> bool:
        if (minute := int(time.monotonic() // 60)) != RequestsPerMinute.minute:
            RequestsPerMinute.minute = minute
            self.requests.clear()
        sender = request.user.pk or request.META["REMOTE_ADDR"]
        self.requests[sender] += 1
        if self.requests[sender] > settings.SHADOW_REQUESTS_PER_MINUTE:
            raise Throttled(f"The limit is {settings.SHADOW_REQUESTS_PER_MINUTE} requests a minute.")
        return True
