import sys

HOST_PROGRAM = """
import asyncio, gc, logging, os, signal, time, warnings
import httpx

log = logging.FileHandler("host.log", mode="w")
logging.getLogger().addHandler(log)

def state():
    return (dict(os.environ), time.tzname, time.localtime().tm_gmtoff, list(logging.getLogger().handlers),
            logging.getLogger().level, warnings.showwarning, signal.getsignal(signal.SIGINT),
            signal.getsignal(signal.SIGTERM), asyncio.get_event_loop_policy(), asyncio.get_running_loop())

async def main():
    before = state()
    from shadow_adapter import start_server_in_thread
    from shadowproject.config import SetupError

    server = start_server_in_thread(port=0)
    async with httpx.AsyncClient(trust_env=False) as client:
        assert (await client.get(server.url + "/api/v1/health")).json()["status"] == "ok"
        try:
            start_server_in_thread(port=server.port)
        except SetupError:
            print("busy")
        server.stop()
        try:
            await client.get(server.url + "/api/v1/health")
        except httpx.TransportError:
            print("stopped")
        start_server_in_thread(port=server.port)
        gc.collect()
        assert (await client.get(server.url + "/admin/login/")).is_success
    assert state() == before
    logging.error("still logging")

asyncio.run(main())
"""


def test_an_embedded_server_leaves_its_host_as_it_was_and_can_restart(install):
    install.env["TZ"] = "JST-9"
    lines = install.run(sys.executable, "-c", HOST_PROGRAM).stdout.splitlines()
    assert {"busy", "stopped"} <= set(lines)
    assert "still logging" in (install.folder / "host.log").read_text()
