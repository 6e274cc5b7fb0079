"""`wsnlab play`."""

from typing import Annotated, Any

from typer import Option

from wsnlab.commands.options import Scenario, taking


@taking("overrides")
def play(
    scenario: Scenario = "default",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 is any that is free.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
    **options: Any,
) -> None:
    """Change a network and its attacks on a local page, and watch."""
    from wsnlab.classroom import serving

    serving.play(scenario, port=port, browser=browser, **options)
