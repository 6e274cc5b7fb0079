# mypy: ignore-errors
"""The playground's page, as a marimo app. `wsnlab play` serves it."""

import marimo

app = marimo.App(width="full", app_title="wsnlab playground", css_file="app.css")


@app.cell
def _():
    import marimo as mo
    import pandas as pd

    from wsnlab.classroom.playground import DEFENCES, MOST_SEED, OBSERVERS, Controls
    from wsnlab.classroom.serving import current as playground
    from wsnlab.sim import ScenarioError

    return DEFENCES, MOST_SEED, OBSERVERS, Controls, ScenarioError, mo, pd, playground


@app.cell
def _(DEFENCES, MOST_SEED, OBSERVERS, mo, playground):
    def slider(label, value, least, most):
        steps = sorted({*range(least, most + 1, 10 if most > 100 else 1), value})
        return mo.ui.slider(steps=steps, value=value, label=label, show_value=True, debounce=True)

    start = playground.start
    network = mo.ui.dictionary(
        {
            "nodes": slider("Nodes", start.nodes, 20, 500),
            "loss": slider("Loss, %", start.loss, 0, 50),
            "protocol": mo.ui.dropdown(playground.protocols, start.protocol, label="Protocol"),
            "multi_hop": mo.ui.checkbox(start.multi_hop, label="Heads relay for one another"),
            "seed": mo.ui.number(0, max(MOST_SEED, start.seed), 1, start.seed, True, label="Seed"),
            "observer": mo.ui.dropdown(OBSERVERS, start.observer, label="Observer"),
            "defence": mo.ui.dropdown(DEFENCES, start.defence, label="Defence"),
        }
    )
    attackers = mo.ui.dictionary(
        {kind: slider(kind, share, 0, 20) for kind, share in start.attackers.items()}
    )
    return attackers, network


@app.cell
def _(attackers, mo, network):
    rows = [mo.Html("<b>Network</b>"), *network.values()]
    rows += [mo.Html("<b>Attackers, % of the nodes</b>"), *attackers.values()]
    mo.sidebar(mo.vstack(rows, gap=0.4), width="345px")


@app.cell
def _(Controls, ScenarioError, attackers, mo, network, pd, playground):
    try:
        outcome = playground.play(Controls(**network.value, attackers=attackers.value))
    except ScenarioError as error:
        mo.stop(True, mo.callout(mo.plain_text(str(error)), "warn"))

    figures = pd.DataFrame(outcome.figures).T.to_html(border=0, table_id="figures")
    downloads = [
        mo.download(outcome.scenario_file(), "scenario.toml", label="Scenario"),
        mo.download(outcome.records_file, "records.csv", "text/csv", label="Records"),
    ]
    mo.vstack(
        [
            mo.hstack([mo.Html(figures), *downloads], justify="start", align="center", wrap=True),
            mo.iframe(outcome.replay.html(), height="1100px"),
        ]
    )
