// The chosen node's witnesses, and what each of them told the base station about it.

// Rows of `witnesses`: the head and the watchdogs of its cluster, but not the node itself.
function witnessesOf(round, name) {
  if (!witnesses || name === null) return [];
  const head = headOf(round, name);
  return rowsOf(witnesses, round.number).filter((row) => witnesses.head[row] === head && witnesses.name[row] !== name);
}

const said = (value, unit = "") => (isNaN(value) ? NOT_REPORTED : figure(value) + unit);

// Each of these two gives the headings, the cells of a witness, and the cells of what happened.
function aboutHead(round) {
  const [record, up] = [round.rowOf.get(state.node), round.uplinkOf.get(state.node)];
  const ofWitness = (row) => ["listened", "forwarded", "relayed", "adverts", "schedules"].map((name) => said(witnesses[name][row]));
  const truth = () => [
    `${figure(uplinks.frames[up] ?? 0)} in all`,
    ...["data_sent_to_bs", "relay_s", "adv_s", "sch_s"].map((name) => figure(happened[name][record])),
  ];
  return [["Frames listened", "Forwarded", "Relayed", "ADVs", "Schedules"], ofWitness, truth];
}

function aboutMember(round) {
  const link = linkOf(round, state.node);
  const seen = rowsOf(sightings, round.number).filter((row) => sightings.name[row] === state.node);
  const ofWitness = (witness) => {
    const row = seen.find((row) => sightings.witness[row] === witnesses.name[witness]);
    return [said(sightings.rssi[row], " dBm"), said(sightings.slot[row]), said(sightings.readings[row])];
  };
  const truth = () => {
    const metres = happened.dist_to_ch[round.rowOf.get(nodeOf(state.node))];
    return [
      isNaN(metres) ? "" : `${figure(metres)} m from its head`,
      links.joined[link] ? figure(links.slot[link]) : "none",
      `${figure(links.received[link])} of ${figure(links.sent[link])} sent`,
    ];
  };
  return [["RSSI of its JOIN", "Slot", "Readings received"], ofWitness, truth];
}

function witnessLine(row, cells) {
  const name = witnesses.name[row], arrived = witnesses.arrived[row];
  const who = nameButton(name, `${name === witnesses.head[row] ? "Head" : "Watchdog"} ${name}`);
  const attacker = state.revealed && nodes.attack[placeOf.get(nodeOf(name))] ? make("small", {}, " attacker") : "";
  const told = arrived ? cells.map((text) => make("td", {}, text)) : [make("td", { colSpan: cells.length })];
  return make("tr", {}, make("th", { scope: "row" }, who, attacker), make("td", {}, arrived ? "arrived" : "did not arrive"), ...told);
}

function drawWitnesses(round) {
  const rows = witnessesOf(round, state.node), isHead = round.heads.includes(state.node);
  const note = (text) => make("p", { className: "note" }, text);
  if (IDEAL || !(rows.length || round.rowOf.has(state.node))) return $("witnesses").replaceChildren();
  if (!rows.length) {
    const why = data.observer === "base" ? "Nodes send no reports, so the base knows only the data that reach it."
      : "No head or watchdog reports on its cluster in this round.";
    return $("witnesses").replaceChildren(note(why));
  }
  const [headings, ofWitness, truth] = (isHead ? aboutHead : aboutMember)(round);
  const lines = rows.map((row) => witnessLine(row, ofWitness(row)));
  if (state.revealed) {
    const cells = truth().map((text) => make("td", {}, text));
    lines.push(make("tr", { className: "happened" }, make("th", { scope: "row", colSpan: 2 }, "What happened"), ...cells));
  }
  const hint = isHead ? "A watchdog counts packets only in the frames in which it listens. Other clusters report ADVs too."
    : "Each witness hears the JOIN from its own place. Only the head counts readings.";
  $("witnesses").replaceChildren(tableOf(["Witness", "Report", ...headings], lines), note(hint));
}
