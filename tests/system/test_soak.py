from tests.support.soak import soak


def test_nothing_is_lost_or_doubled_while_processes_are_killed(install):
    kills = soak(install, tasks=600, seconds_between_kills=1, patience=400)
    assert kills.keys() == {"server", "parker", "worker-1", "worker-2"}
