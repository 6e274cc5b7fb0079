"""`play`: serve the playground on this computer alone."""

import os
import secrets
import socket
import sys
import webbrowser
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from wsnlab.classroom.limits import checked
from wsnlab.sim import Scenario, load_scenario

if TYPE_CHECKING:
    from wsnlab.classroom.playground import Playground

LOOPBACK = "127.0.0.1"

current: "Playground"  # marimo runs app.py in a thread of this process, which finds it here
_replays = deque[tuple[str, str]](maxlen=8)  # the latest pages, each with its address


class PlayError(ValueError):
    """The playground cannot start."""


def served(page: str) -> str:
    """The address of a replay. marimo deletes its own at each change, even in mid-transfer."""
    _replays.append((path := f"/replay/{secrets.token_hex(8)}", page))
    return path


def _replay(request: Any) -> Any:
    from starlette.responses import HTMLResponse

    page = dict(_replays.copy()).get(request.url.path)
    return HTMLResponse(page or "This replay is gone. Reload the page.", 200 if page else 404)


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
        from starlette.routing import Route, Router

        from wsnlab.classroom.playground import Playground

        current = Playground(loaded)
        page = str(Path(__file__).with_name("app.py"))
        app = marimo.create_asgi_app(quiet=True).with_app(path="", root=page).build()
        # Another site could otherwise point its own name at loopback, and read the page.
        guarded = TrustedHostMiddleware(
            Router([Route("/replay/{name}", _replay)], False, app), [LOOPBACK, "localhost"]
        )
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        print(f"The playground is at {address} (Ctrl+C ends it)", flush=True)
        if browser:
            webbrowser.open(address)
        config = uvicorn.Config(guarded, log_level="error", timeout_graceful_shutdown=1)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
    # Each page that was opened has left a thread of marimo's, for which Python would wait for ever.
    os._exit(0)
