"""Real servers on loopback, for the product to send to."""

import asyncio
import json
import socket
import threading
from contextlib import contextmanager
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from aiosmtpd.controller import Controller


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Mailbox:
    def __init__(self):
        self.messages, self.port = [], free_port()
        self.reply, self.hung, self.connections = "250 OK", False, 0

    async def handle_DATA(self, server, session, envelope):
        self.connections += 1
        while self.hung:
            await asyncio.sleep(0.02)
        if self.reply.startswith("2"):
            message = message_from_bytes(envelope.content, policy=policy.default)
            text = message.get_content().replace("\r\n", "\n")
            self.messages.append(SimpleNamespace(to=envelope.rcpt_tos, headers=message, text=text))
        return self.reply

    def take(self):
        """Each recipient's name, with the subject, of what has come since the last time."""
        taken, self.messages = self.messages, []
        subjects = {
            one.to[0].split("@")[0]: one.headers["Subject"].strip().removeprefix("[OpenOPC Shadow] ") for one in taken
        }
        assert len(subjects) == len(taken), "someone got two messages"
        return subjects


@contextmanager
def mail_server(**options):
    mailbox = Mailbox()
    server = Controller(mailbox, hostname="127.0.0.1", port=mailbox.port, ready_timeout=60, **options)
    server.start()
    try:
        yield mailbox
    finally:
        mailbox.hung = False
        server.stop()


@contextmanager
def web_server():
    """It answers with `status`. While `answering` is cleared, it reads each request and then hangs."""
    receiver = SimpleNamespace(requests=[], status=200, answering=threading.Event())
    receiver.answering.set()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            request = SimpleNamespace(path=self.path, headers=dict(self.headers), body=body, json=json.loads(body))
            receiver.requests.append(request)
            receiver.answering.wait()
            self.send_response(receiver.status)
            self.send_header("Location", "/elsewhere")
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        receiver.host = f"127.0.0.1:{server.server_port}"
        receiver.url = f"http://{receiver.host}/hook"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.answering.set()
            server.shutdown()
