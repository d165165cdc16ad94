"""Tests of d14f392, run again with this folder's `company`."""

import pytest

from opc_bridge.trial import scenarios
from tests.engine.test_gates import test_the_owner_gets_exactly_the_delivery_that_was_signed  # noqa: F401
from tests.engine.test_modes import test_task_mode_across_a_restart_with_the_owner_chatting  # noqa: F401
from tests.engine.test_no_stand_ins import (  # noqa: F401
    test_no_kind_of_work_answers_for_the_role_or_runs_past_a_decline,
    test_staff_cancel_fails_the_item_and_a_waiver_frees_its_dependants,
)


@pytest.mark.parametrize(
    "scenario", [scenarios.park_and_answer, scenarios.rework, scenarios.gate], ids=lambda one: one.__name__
)
def test_the_trials_scenario(company, scenario):
    scenario(company)

    [task] = company.tasks()
    assert company.actions(task).count("resumed") == task["round"]
    assert "LeaseLost" not in company.engine_log()
