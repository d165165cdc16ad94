"""A real Ollama, if TEST_OLLAMA_HOST and TEST_OLLAMA_MODEL name one. It speaks all three providers' protocols."""

import os

import pytest

HOST, MODEL = os.environ.get("TEST_OLLAMA_HOST", ""), os.environ.get("TEST_OLLAMA_MODEL", "")

needs_model = pytest.mark.skipif(
    not (HOST and MODEL), reason="TEST_OLLAMA_HOST and TEST_OLLAMA_MODEL do not name an Ollama server and a model"
)
