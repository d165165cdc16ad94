"""Settings are checked before anything is contacted."""

import asyncio
from datetime import datetime, timedelta, timezone
from email.utils import format_datetime
from pathlib import Path

import pytest

from shadow_tasks.worker import NodeFault, ShadowWorker
from shadow_tasks.worker.faults import retry_after
from shadow_tasks.worker.providers.ollama import ollama_address
from tests.shadow_tasks.worker.fake_provider import Fails
from tests.support import cast


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("gpu-box", "http://gpu-box:11434"),
        ("gpu-box:8080", "http://gpu-box:8080"),
        (":8080", "http://127.0.0.1:8080"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("http://0.0.0.0:8080/", "http://127.0.0.1:8080"),
        ("::", "http://[::1]:11434"),
        ("[::]:8080", "http://[::1]:8080"),
        ("[fd00::1]", "http://[fd00::1]:11434"),
        ("fd00::1", "http://[fd00::1]:11434"),
        ("http://gpu-box", "http://gpu-box"),
        ("https://gpu-box/ollama/", "https://gpu-box/ollama"),
        ("gpu-box:8080/ollama", "http://gpu-box:8080/ollama"),
        ("https://me:secret@gpu-box", "https://me:secret@gpu-box"),
        (' "gpu-box" ', "http://gpu-box:11434"),
    ],
)
def test_ollama_host_is_read_in_all_its_forms(given, address):
    assert ollama_address(given) == address


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"token": None}, "Give an API token"),
        ({"token": "shw_a\nb"}, "line break"),
        ({"server_url": "host:8800"}, "must look like http://HOST:PORT"),
        ({"model": None}, "there is no default"),
        ({"provider": "mock"}, "no provider named 'mock'"),
        ({"provider": "vllm"}, "needs --api-base"),
        ({"provider": "openai"}, "LOCAL_OPENAI_API_KEY"),
        ({"provider": "anthropic"}, "LOCAL_ANTHROPIC_KEY"),
        ({"api_base": "gpu-box:port"}, "The address of Ollama"),
        ({"concurrency": 0}, "--concurrency must be from 1"),
        ({"timeout": float("nan")}, "--timeout"),
        ({"kinds": ["delegate"]}, "cannot delegate"),
        ({"custom_handler": "module:function"}, "must be a function"),
    ],
)
def test_settings_that_cannot_work_are_named_at_once(given, message):
    with pytest.raises(NodeFault, match=message):
        ShadowWorker(**{"token": "shw_a", "model": "tiny", **given})


def test_an_argument_beats_the_environment_which_beats_a_dotenv_saved_on_windows(site, fake, monkeypatch):
    lines = [f"SHADOW_WORKER_TOKEN={site.token}", f"OPENAI_BASE_URL={fake.url}/v1", "OPENAI_API_KEY=from-file"]
    Path(".env").write_text("\r\n".join(lines), encoding="utf-8-sig")

    def key_sent(**settings):
        site.once(token=None, **{"provider": "openai", "model": "tiny", **settings})
        return fake.requests[-1].headers["authorization"]

    assert key_sent() == "Bearer from-file"
    monkeypatch.setenv("OPENAI_API_KEY", "from-environment\n")
    assert key_sent() == "Bearer from-environment"
    assert key_sent(api_key="from-argument") == "Bearer from-argument"
    assert key_sent(provider="vllm", api_base=f"{fake.url}/v1") == "Bearer none"


@pytest.mark.parametrize("field", [None, "max_completion_tokens"])
def test_a_compatible_server_with_no_model_route_is_tried_with_a_small_request(site, fake, field):
    fake.lookup_fails = Fails(404)
    cast.parked()

    assert site.once(**fake.settings("openai"), max_tokens=500, max_tokens_field=field)
    assert [chat.body[field or "max_tokens"] for chat in fake.chats] == [16, 500]


def test_an_address_that_is_not_a_shadow_server_is_a_clear_error(fake):
    worker = ShadowWorker(fake.url, token="shw_a", custom_handler=str)
    with pytest.raises(NodeFault, match="does not answer as OpenOPC Shadow does"):
        asyncio.run(worker.run_forever())


def test_retry_after_may_be_seconds_or_a_date():
    soon = format_datetime(datetime.now(timezone.utc) + timedelta(minutes=10), usegmt=True)

    assert 500 < retry_after({"retry-after": soon}) <= 600
    assert [retry_after({"retry-after": value}) for value in ("1.5", "-1", "nan", "inf", "soon")] == [
        1.5,
        0,
        0,
        3600,
        0,
    ]


def test_another_server_gets_nothing_that_was_meant_for_openai(site, fake, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer for-openai\nApi-Key: for-openai")
    cast.parked()

    assert site.once(**fake.settings("vllm"), api_key="for-vllm")

    assert fake.chats[0].headers["authorization"] == "Bearer for-vllm"
    assert "for-openai" not in str([request.headers for request in fake.requests])
