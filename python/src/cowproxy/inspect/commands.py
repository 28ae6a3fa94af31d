"""A suite's shell commands, run as `cowproxy eval` runs them."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryFile
from threading import Thread
from uuid import uuid4

import anyio

from ..errors import CowproxyError
from ..holding import Hold

SHOWN_BYTES = 2000


async def run_command(
    role: str, command: str, directory: Path, env: Mapping[str, str], seconds: float, *, keep_children: bool = False
) -> None:
    # COW_UPSTREAM_URL is a way into production, and the API's token a way to the truths.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("COW_")}
    # Files, since a pipe stays open for as long as anything that the command started.
    with TemporaryFile() as prompt, TemporaryFile() as output:
        prompt.write(env.get("COW_PROMPT", "").encode())
        prompt.seek(0)
        process = await anyio.open_process(
            command,
            stdin=prompt,
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd=directory,
            env={**inherited, **env},
            start_new_session=True,
        )
        try:
            with anyio.move_on_after(seconds):
                await process.wait()
        finally:
            status = process.returncode
            if status is None or not keep_children:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            with anyio.CancelScope(shield=True):
                await process.aclose()
        if status == 0:
            return
        output.seek(max(0, output.seek(0, os.SEEK_END) - SHOWN_BYTES))
        ending = f"did not finish within {seconds:g} s" if status is None else f"exited with status {status}"
        printed = output.read().decode(errors="replace").strip() or "nothing"
        raise CowproxyError("unavailable", f"{role} {ending}", f"It printed: {printed}")


@contextmanager
def label_server(hold: Hold) -> Iterator[str]:
    """Yields a script's COW_LABEL_URL: the body of a POST is the label, and an empty body ends the operation."""
    path = f"/{uuid4()}"

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            if self.path != path:
                return self.send_error(404)
            label = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
            hold._transport.send(hold._label(label or None))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{path}"
        finally:
            server.shutdown()
