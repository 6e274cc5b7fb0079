# mypy: ignore-errors
"""The playground's page, as a marimo app. `wsnlab play` serves it."""

import marimo

app = marimo.App(width="full", app_title="wsnlab playground", css_file="app.css")


@app.cell
def _():
    import marimo as mo
    import pandas as pd

    from wsnlab.classroom.controls import MOST_SEED, address_of, from_address
    from wsnlab.classroom.serving import current as playground
    from wsnlab.classroom.serving import served
    from wsnlab.sim import ScenarioError

    first = from_address(mo.query_params().to_dict(), playground.start, playground.choices).flat()
    return MOST_SEED, ScenarioError, address_of, first, mo, pd, playground, served


@app.cell
def _(MOST_SEED, first, mo, playground):
    def slider(name, label):
        steps = playground.choices[name]
        if len(steps) == 1:  # a file of the scenario's fixes it
            return mo.ui.dropdown({f"{steps[0]:g}": steps[0]}, f"{steps[0]:g}", label=label)
        return mo.ui.slider(
            steps=steps, value=first[name], label=label, show_value=True, debounce=True
        )

    def dropdown(name, label):
        return mo.ui.dropdown(playground.choices[name], first[name], label=label)

    network = mo.ui.dictionary(
        {
            "nodes": slider("nodes", "Nodes"),
            "loss": slider("loss", "Loss, %"),
            "speed": slider("speed", "Walking, m/s"),
            "protocol": dropdown("protocol", "Protocol"),
            "multi_hop": mo.ui.checkbox(first["multi_hop"], label="Heads relay for one another"),
            "seed": mo.ui.number(
                0, max(MOST_SEED, first["seed"]), 1, first["seed"], True, label="Seed"
            ),
            "observer": dropdown("observer", "Observer"),
            "defence": dropdown("defence", "Defence"),
        }
    )
    attackers = mo.ui.dictionary({kind: slider(kind, kind) for kind in playground.start.attackers})
    return attackers, network


@app.cell
def _(attackers, mo, network):
    rows = [mo.Html("<b>Network</b>"), *network.values()]
    rows += [mo.Html("<b>Attackers, % of the nodes</b>"), *attackers.values()]
    mo.sidebar(mo.vstack(rows, gap=0.3), width="345px")


@app.cell
def _(ScenarioError, address_of, attackers, mo, network, pd, playground, served):
    controls = playground.start.having(network.value | attackers.value)
    mo.query_params().clear()
    for name, value in address_of(controls, playground.start).items():
        mo.query_params().set(name, value)
    try:
        outcome = playground.play(controls)
    except ScenarioError as error:
        mo.stop(True, mo.callout(mo.plain_text(str(error)), "warn"))

    figures = pd.DataFrame(outcome.figures).T.to_html(border=0, table_id="figures")
    download = mo.download(outcome.archive, "run.zip", "application/zip", label="Download this run")
    beside = mo.vstack([mo.Html(f'<p id="summary">{outcome.summary}</p>'), download], gap=0.3)
    mo.vstack(
        [
            mo.hstack([mo.Html(figures), beside], justify="start", align="center", wrap=True),
            mo.Html(f'<iframe title="The replay" src="{served(outcome.replay.html())}"></iframe>'),
        ]
    )
