from shadow_tasks.audit.verify import problems
from tests.support import cast


def test_an_honest_trail_has_no_problems(task, lawyer):
    cast.answered(task, lawyer, files=[cast.upload()])
    assert list(problems()) == []
