"""A read must not do more work as the queue grows. SQLite's count of its own steps shows that without a clock."""

import pytest
from django.db import connection

from shadow_tasks.tasks.parking import park
from tests.support.cast import api, work

PATHS = [
    "/tasks",
    "/tasks?status=pending",
    "/tasks?project=default",
    "/tasks?assigned_to_me=true",
    "/tasks?q=zeppelin",
    "/tasks/counts",
    *(f"/tasks?view={view}" for view in ("available", "mine", "rework", "review", "done")),
]


def steps(client, path):
    counted = []
    connection.connection.set_progress_handler(lambda: counted.append(1), 10)
    try:
        assert client.get(f"/api/v1{path}").status_code == 200
    finally:
        connection.connection.set_progress_handler(None, 0)
    return len(counted)


if connection.vendor == "sqlite":

    @pytest.mark.parametrize("who", ["lawyer", "administrator"])
    def test_ten_times_the_tasks_take_no_more_steps(request, db, who):
        client, costs = api(request.getfixturevalue(who)), []
        for more in (200, 1800):
            park([work(role=("legal", "design")[number % 2]) for number in range(more)])
            costs.append({path: steps(client, path) for path in PATHS})
        assert [path for path in PATHS if costs[1][path] > 1.5 * costs[0][path] + 10] == []
