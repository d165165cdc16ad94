"""Schemathesis, on our own schema and a real server."""

import json
import sys
from pathlib import Path


def test_no_generated_request_causes_a_server_error(install):
    token, task, file = install.python("""
        from shadow_tasks.tasks import claims
        from shadow_tasks.accounts.sessions import issue_api_token
        from tests.support.cast import account, answered, parked, upload
        root = account("root", admin=True)
        held = parked(kind="delegate", reports=[{"role": "para", "name": "Paralegal"}])
        claims.claim(actor=root, task_id=held.id)
        file = answered(parked(), root, files=[upload()]).attachments.get().artifact_id
        print(issue_api_token(actor=None, account=root), held.id, file)
    """).split()
    install.serve()
    schema = install.client().get("/schema").json()
    # Real ids, or every request would end at a 404. A long poll's wait is its purpose, so it is not drawn.
    (install.folder / "schemathesis.toml").write_text(f'[parameters]\ntask_id = "{task}"\nartifact_id = "{file}"\n')
    for component in schema["components"]["schemas"].values():
        component.get("properties", {}).pop("wait", None)
    (install.folder / "schema.json").write_text(json.dumps(schema))

    report = install.run(
        *[str(Path(sys.executable).with_name("schemathesis")), "run", "schema.json", "--url", install.url],
        *["--header", f"Authorization: Bearer {token}", "--checks", "not_a_server_error,response_schema_conformance"],
        *["--phases", "coverage,fuzzing", "--max-examples", "25", "--seed", "1", "--suppress-health-check", "all"],
        "--no-color",
    ).stdout
    operations = sum(len(methods) for methods in schema["paths"].values())
    assert f"Tested: {operations}" in report
    assert "Traceback" not in install.server.output()
