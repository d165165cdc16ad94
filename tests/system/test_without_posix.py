"""As near to Windows as this machine gets: our own code may not import what only POSIX has."""

import ast

from tests.support.install import ROOT

POSIX_MODULES = {"fcntl", "grp", "posix", "pty", "pwd", "resource", "termios", "tty"}
POSIX_CALLS = {"fork", "getuid", "geteuid", "killpg", "setsid", "add_signal_handler", "SIGKILL", "SIGHUP", "O_NOFOLLOW"}


def test_the_source_uses_nothing_that_windows_lacks():
    found = []
    for package in ("artifacts", "opc_bridge", "shadow_tasks", "shadowproject"):
        for path in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                names = set()
                if isinstance(node, ast.Import):
                    names = {alias.name for alias in node.names} & POSIX_MODULES
                elif isinstance(node, ast.ImportFrom):
                    names = {node.module} & POSIX_MODULES
                elif isinstance(node, ast.Attribute):
                    names = {node.attr} & POSIX_CALLS
                found += [f"{path.relative_to(ROOT)}: {name}" for name in names]
    assert found == []
