"""The routes that the worker adds to the API."""

from django.urls import path

from shadow_tasks.api.claim_next import ClaimNext

urlpatterns = [path("tasks/claim-next", ClaimNext.as_view())]
