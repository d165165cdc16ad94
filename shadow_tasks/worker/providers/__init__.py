"""The model servers that a worker can use. Each loads on demand, because two need an optional SDK."""

from importlib import import_module

from shadow_tasks.worker.faults import NodeFault
from shadow_tasks.worker.options import ModelOptions
from shadow_tasks.worker.providers.base import Provider

# The protocol that each name speaks.
PROVIDERS = {"ollama": "ollama", "anthropic": "anthropic", "openai": "openai", "vllm": "openai", "litellm": "openai"}


def make_provider(options: ModelOptions) -> Provider:
    """Checks the settings, and contacts nothing."""
    protocol = PROVIDERS.get(options.provider)
    if protocol is None:
        raise NodeFault(
            f"There is no provider named {options.provider!r}. Choose from {', '.join(PROVIDERS)}, or give a --handler."
        )
    if not options.model:
        raise NodeFault("Name a model with --model (there is no default), or give a --handler.")
    try:
        module = import_module(f"{__name__}.{protocol}")
    except ModuleNotFoundError as error:
        if error.name != protocol:
            raise
        raise NodeFault(f"This provider needs its SDK. Install it with: pip install {protocol}") from None
    provider: Provider = module.Client(options)
    return provider
