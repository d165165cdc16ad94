"""The routes that the worker adds to the API."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
