"""`play`: serve the playground on this computer alone."""

import os
import socket
import sys
import webbrowser
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from wsnlab.classroom.limits import checked
from wsnlab.sim import Scenario, load_scenario

if TYPE_CHECKING:
    from wsnlab.classroom.playground import Playground

LOOPBACK = "127.0.0.1"

current: "Playground"  # marimo runs app.py in a thread of this process, which finds it here


class PlayError(ValueError):
    """The playground cannot start."""


def play(
    scenario: str | Path | Scenario = "default",
    *,
    overrides: Iterable[str] = (),
    port: int = 0,
    browser: bool = True,
) -> NoReturn:
    """Serve the playground until interrupted, and then end the process. Port 0 is any free one."""
    global current
    loaded = checked(load_scenario(scenario, overrides))
    if not find_spec("marimo"):
        raise PlayError("The playground needs marimo. Run: pip install marimo")
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise PlayError(f"Cannot listen on port {port}. Choose another --port.") from error
    with listener:
        print("Training the playground's detector...", file=sys.stderr)
        import marimo
        import uvicorn
        from starlette.middleware.trustedhost import TrustedHostMiddleware

        from wsnlab.classroom.playground import Playground

        current = Playground(loaded)
        page = str(Path(__file__).with_name("app.py"))
        app = marimo.create_asgi_app(quiet=True).with_app(path="", root=page).build()
        # Another site could otherwise point its own name at loopback, and read the page.
        guarded = TrustedHostMiddleware(app, [LOOPBACK, "localhost"])
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        print(f"The playground is at {address} (Ctrl+C ends it)", flush=True)
        if browser:
            webbrowser.open(address)
        config = uvicorn.Config(guarded, log_level="error", timeout_graceful_shutdown=1)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
    # Each page that was opened has left a thread of marimo's, for which Python would wait for ever.
    os._exit(0)
