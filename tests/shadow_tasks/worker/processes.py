"""Starting the worker as a user would."""

import sys

WORKER = [sys.executable, "-c", "from shadow_tasks.worker.cli import main; main()"]
