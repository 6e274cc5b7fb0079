"""`wsnlab play`."""

from typing import Annotated

import typer

from wsnlab.commands.options import Overrides


def play(
    scenario: Annotated[
        str, typer.Argument(help="A shipped scenario's name, or a TOML file.")
    ] = "default",
    overrides: Overrides = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 is any that is free.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open a local page on which to change a network and its attacks, and watch the result."""
    from wsnlab.classroom import serving

    serving.play(scenario, overrides=overrides or (), port=port, browser=browser)
