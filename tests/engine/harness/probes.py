"""A prelude for the engine's process, with which the benchmarks time the bridge and fill the engine with work."""

import asyncio
import copy
import time
import uuid
from pathlib import Path

from opc.core.models import Phase, TaskStatus
from opc.engine import OPCEngine

import opc_bridge.openopc.adapter  # noqa: F401  The timers go outside the patches.
from opc_bridge.openopc.plans import PlanReader
from opc_bridge.openopc.records import records_of

org_engines = []  # Org mode makes an engine for each message, and only those know the org's roles.
parks = []  # (title, milliseconds) for each turn that ended parked.
moments = {"released": {}, "handed over": {}}  # Wall-clock times, by the item's title.
run_task_once, release = OPCEngine._run_task_once, OPCEngine._release_work_item_human_wait


async def timed_turn(engine, task):
    org_engines[:] = [engine]
    started = time.perf_counter()
    result = await run_task_once(engine, task)
    if result.status == TaskStatus.AWAITING_HUMAN:
        parks.append((task.title, (time.perf_counter() - started) * 1000))
    else:
        moments["handed over"].setdefault(task.title, time.time())
    return result


async def timed_release(engine, task, **options):
    released = await release(engine, task, **options)
    moments["released"].setdefault(task.title, time.time())
    return released


OPCEngine._run_task_once, OPCEngine._release_work_item_human_wait = timed_turn, timed_release


async def readings(engine):
    return {"parks": parks, **moments}


async def park_copies(engine, item_id, count, at_once=1, pause=0.0, brief_bytes=0, ancestors=0):
    """Park copies of a real item, each in a session of its own. Returns each park's milliseconds."""
    store = engine.store
    item, task = await store.get_delegation_work_item(item_id), await store.get_runtime_task_for_work_item(item_id)
    if brief_bytes:
        item.metadata["prompt_contract"]["task_brief"] = "Read this.\n" * (brief_bytes // 11)
    inputs = [await store.get_delegation_work_item(one) for one in item.metadata.get("dependency_work_item_ids", ())]
    copies = [await _copy(engine, item, task, inputs * (ancestors or 1)) for _ in range(count)]
    times = []

    async def park(task, started):
        result = await run_task_once(org_engines[0], task)
        assert "/tasks/" in result.content, result.content
        times.append((time.perf_counter() - started) * 1000)

    for first in range(0, count, at_once):
        await asyncio.sleep(pause)
        started = time.perf_counter()
        await asyncio.gather(*(park(task, started) for task in copies[first : first + at_once]))
    for task in copies:
        records_of(engine.opc_home).open_plans.pop(task.session_id).close()
        await store.save_task(task)
        await store.link_work_item_runtime_task(task.linked_work_item_id, task.id)
    return times


async def _copy(engine, item, task, inputs):
    """A run of its own, whose plan is open and has been read, as it is while a dispatcher works."""
    store, item, task = engine.store, copy.deepcopy(item), copy.deepcopy(task)
    item.work_item_id = item.projection_id = task.linked_work_item_id = str(uuid.uuid4())
    item.run_id = task.metadata["delegation_run_id"] = task.session_id = task.parent_session_id = str(uuid.uuid4())
    item.phase, task.status, task.id = Phase.AWAITING_HUMAN, TaskStatus.AWAITING_HUMAN, str(uuid.uuid4())
    item.metadata["shadow"] = {"item": item.work_item_id, "answers": 0, "taken": ""}
    item.metadata["dependency_work_item_ids"] = [str(uuid.uuid4()) for _ in inputs]
    for source, source_id in zip(map(copy.copy, inputs), item.metadata["dependency_work_item_ids"], strict=True):
        source.work_item_id, source.projection_id, source.run_id = source_id, source_id, item.run_id
        await store.save_delegation_work_item(source)
    task.metadata["shadow_ref"] = {"task_id": task.id, "role": task.assigned_to}
    await store.save_delegation_work_item(item)
    reader = PlanReader(Path(store.db_path), item.run_id, task.project_id, task.metadata["workspace_root"])
    records_of(engine.opc_home).open_plans[item.run_id] = reader
    reader.read()
    return task
