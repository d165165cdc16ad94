"""The routes that the portal adds to the API."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
