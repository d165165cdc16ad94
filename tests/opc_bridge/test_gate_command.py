"""`gate` and `connect --signs-off`, as typed, with no engine installed."""

import pytest
import yaml

from tests.engine.harness import org


@pytest.fixture
def home(install):
    path = install.folder / ".opc/config/company_orgs/org_acme_config.yaml"
    path.parent.mkdir(parents=True)
    path.write_text(yaml.safe_dump(org.org_file(org.standard_roles(legal_agent=None))))
    return install


def test_gates_are_added_listed_checked_and_removed(home):
    added = home.manage("gate", "add", "--signer", "legal", "--before", "writer", "--approvals", "2").stdout
    assert "not to an AI" in added
    assert "It needs 2, and 0 can sign" in added
    home.adduser("lena", "--role", "legal")
    misspelt = home.manage(
        "gate", "add", "--signer", "legal", "--before", "Delivery", "--name", "LENA", "--project", "dmeo"
    )
    assert "no project named dmeo" in misspelt.stdout

    first, second = home.manage("gate", "list").stdout.splitlines()
    assert first.endswith("legal signs before any turn of writer, in every project. It takes 2 people.")
    assert second.endswith("legal signs before the final delivery, in project dmeo. It takes 1 of lena.")
    assert "it needs 2 and only 1 can sign" in home.manage("doctor", check=False).stdout

    home.manage("gate", "remove", first.partition(":")[0])
    assert home.manage("gate", "list").stdout.splitlines() == [second]


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["add", "--signer", "legal", "--before", "writter"], "The roles are: analyst, boss, legal, ops, writer"),
        (["add", "--signer", "legal", "--before", "writer", "--approvals", "0"], "from 1 to 20"),
        (["remove", ""], "No gate has the id"),
    ],
)
def test_a_gate_that_would_stop_nothing_is_refused(home, arguments, words):
    done = home.manage("gate", *arguments, check=False)

    assert (done.returncode, words in done.stderr) == (1, True), done.stderr
    assert home.sql("SELECT * FROM shadow_tasks_gate") == []


def test_a_gate_in_the_wrong_folder_is_refused_and_creates_nothing(local_install):
    done = local_install.manage("gate", "add", "--signer", "legal", "--before", "delivery", check=False)

    assert "Run this where you run `opc`" in done.stderr
    assert list(local_install.folder.iterdir()) == []


def test_connect_can_make_a_role_sign_off(home):
    home.manage("connect", "legal", "--signs-off")

    assert home.sql("SELECT name FROM shadow_tasks_role WHERE signs_off") == [("legal",)]
