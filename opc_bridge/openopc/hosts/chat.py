"""Interactive `opc chat`."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from importlib import import_module
from typing import Any

from opc_bridge.contract import BRIDGE_VOICE, EngineRef
from opc_bridge.openopc.database import Place
from opc_bridge.openopc.driver import Message, OpenOpcDriver
from opc_bridge.openopc.hosts.embedded import start_resuming
from opc_bridge.openopc.patches.owner import awaited_in
from opc_bridge.openopc.patching import Need, patches

CLI = "opc.cli.app"


class ChatDriver(OpenOpcDriver):
    label = "opc chat"

    def __init__(self, state: Any) -> None:
        super().__init__(state.engine)
        self._state = state
        self.resuming: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def send(self, engine: Any, place: Place, ref: EngineRef, message: Message) -> None:
        async with self.resuming[ref.session]:
            _say(f"{message.text} (project {place.project}, session {ref.session})")
            await super().send(engine, place, ref, message)

    async def tell_owner(self, engine: Any, place: Place, ref: EngineRef, reply: str) -> None:
        cli = import_module(CLI)
        await self._state.runtime_display.flush()
        cli._print_response(reply, self._state.no_markdown)
        if ref.session == self._state.session_id:
            await cli._print_pending_checkpoint_hint(engine, ref.session)


def _say(text: str) -> None:
    import_module(CLI).console.print(text, markup=False, highlight=False, soft_wrap=True)


async def _start_resuming(state: Any) -> None:
    state.shadow_driver = ChatDriver(state)
    await start_resuming(state.shadow_driver)


@patches.wrap(
    f"{CLI}:_run_interactive_startup_selector",
    "Starts resuming once the pickers no longer block the loop.",
    Need.OPTIONAL,
)
async def start_after_pickers(original: Any, state: Any, **kwargs: Any) -> None:
    await original(state, **kwargs)
    await _start_resuming(state)


@patches.wrap(
    f"{CLI}:_switch_chat_project", "Starts again, because a switch of project replaces the engine.", Need.OPTIONAL
)
async def start_after_switch(original: Any, state: Any, *args: Any, **kwargs: Any) -> None:
    await original(state, *args, **kwargs)
    if hasattr(state, "shadow_driver") and state.shadow_driver.engine is not state.engine:
        await _start_resuming(state)


@patches.wrap(
    f"{CLI}:_process_interactive_chat_message",
    "Holds the owner's message while a resumed run is working, and ends a turn by saying who is awaited.",
    Need.OPTIONAL,
)
async def take_turns(original: Any, state: Any, *args: Any, **kwargs: Any) -> None:
    driver = getattr(state, "shadow_driver", None)
    if driver and driver.resuming[state.session_id].locked():
        _say(f"{BRIDGE_VOICE} Your message will be sent when the resumed run next stops.")
        async with driver.resuming[state.session_id]:
            pass
    await original(state, *args, **kwargs)
    # Chat prints the engine's reply only if nothing was streamed.
    streamed = driver and state.runtime_display.has_streamed_content
    if streamed and (awaited := await awaited_in(state.engine, state.session_id)):
        _say(awaited)


@patches.wrap(
    f"{CLI}:_progress_callback",
    "Prints the bridge's notices. Chat drops progress that it does not know.",
    Need.OPTIONAL,
)
def print_notices(original: Any) -> Any:
    callback = original()

    async def print_or_pass_on(text: str, **details: Any) -> None:
        if text.startswith(BRIDGE_VOICE):
            _say(text)
        else:
            await callback(text, **details)

    return print_or_pass_on
