from datetime import timedelta

from django.utils import timezone

from opc_bridge.tasks import presence
from shadow_tasks.models import EngineHost
from shadow_tasks.tasks.engine import engine_is_online


def test_a_task_has_an_engine_while_one_keeps_reporting_from_its_home(task):
    presence.report("elsewhere", "/another/home", "opc ui", others=())
    assert not engine_is_online(task)

    presence.report("ui", task.engine_home, "opc ui", others=())
    assert engine_is_online(task)
    EngineHost.objects.update(last_seen_at=timezone.now() - timedelta(minutes=1))
    assert not engine_is_online(task)
    presence.report("ui", task.engine_home, "opc ui", others=())
    assert engine_is_online(task)

    presence.withdraw("ui")
    assert not engine_is_online(task)


def test_a_host_clears_the_rows_of_its_crashed_neighbours(db):
    presence.report("crashed", "/home", "opc ui", others=())
    presence.report("chat", "/home", "opc chat", others={"crashed"})

    presence.report("headless", "/home", "runengine", others={"chat"})

    assert set(EngineHost.objects.values_list("id", flat=True)) == {"chat", "headless"}
