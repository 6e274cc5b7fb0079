// The words: what a phase did, and a node's record and verdict.

const COLUMNS = new Map(data.columns.map(([name, role, unit, meaning]) => [name, { role, unit, meaning }]));
const SHOWN_UNITS = ["m", "s", "J", "dB", "dBm"];

const PHASES = {
  Elect: (round) =>
    `${counted(round.heads.length, "node")} of ${figure(round.rows.length)} became head. ` +
    "A head spends far more energy than a member, so the job should go round.",
  Advertise: (round) =>
    `${counted(total(round, "adv_s"), "ADV")} went out. An honest head broadcasts one, and all who hear it pay to listen.`,
  Join: (round) =>
    `Each other node answers the ADV that it heard loudest. ${counted(total(round, "join_s"), "JOIN")} went out, ` +
    `and heads received ${figure(total(round, "join_r"))}.`,
  Schedule: (round) =>
    `An honest head sends one schedule, with a slot for each member. ${counted(total(round, "sch_s"), "schedule")} ` +
    `went out, and ${counted(total(round, "sch_r"), "node")} got a slot.`,
  Send(round) {
    const count = (fate) => figure(sum(round.links, (row) => fatesOfLink(row)[fate] ?? 0));
    return `Members send one reading a frame, each in its slot, and sleep in between. ` +
      `Of ${figure(sum(round.links, (row) => links.sent[row]))} sent to heads, ${count("collided")} collided and ${count("lost")} were lost.`;
  },
  Forward() {
    const [sent, delivered] = [rounds.readings_sent[state.index], rounds.readings_delivered[state.index]];
    return "Each head fuses a frame's readings into one packet, and sends it on. " +
      `The base got ${figure(delivered)} of ${figure(sent)} readings${sent ? ` (${percent(delivered / sent)})` : ""}.`;
  },
};

const total = (round, name) => sum(round.rows, (row) => records[name][row]);

function valueText(name, value) {
  const { role, unit } = COLUMNS.get(name) ?? {};
  if (!role && value === -1) return "none"; // a history feature that is a mean or a ratio of nothing
  if (role === "label") return data.labels[value];
  if (role === "truth" && !unit) return value ? "yes" : "no";
  if (role === "identifier" && !unit) return `${value}`;
  return SHOWN_UNITS.includes(unit) ? `${figure(value)} ${unit}` : figure(value);
}

function roleText(row) {
  if (row === undefined) return "is dead";
  const battery = `${valueText("energy_left", records.energy_left[row])} left`;
  if (records.is_ch[row]) return `is head of ${counted(records.join_r[row], "member")}, with ${battery}`;
  if (records.head[row] === BASE) return `has no head, and ${battery}`;
  const slot = records.rank[row] ? `slot ${records.rank[row]}` : "no slot";
  return `chose head ${records.head[row]}, and has ${slot} and ${battery}`;
}

function truthLine(row) {
  const attack = nodes.attack[placeOf.get(state.node)];
  const acting = records.label[row] > 0;
  const remarks = [
    attack && !acting && `an attacker (${data.labels[attack]}) that is not acting in this round`,
    acting && !records.effective[row] && "though it broke no rule in this round",
    records.victim[row] && "a victim of another node's attack",
    records.faulty[row] && "it had a fault, which was no attack",
  ].filter(Boolean);
  const name = make("b", { id: "truth" }, data.labels[records.label[row]]);
  return make("p", {}, "Truth: ", name, remarks.length ? `, ${remarks.join("; ")}.` : ".");
}

function verdictLines(row) {
  const { method, classes, features, typical } = data.detector;
  const [verdict, truth, against] = [verdictOf(row), data.labels[records.label[row]], verdicts.against[row]];
  const caught = verdict === truth ? "Right" : classes.includes(truth) ? "Caught, but misnamed" : "Caught";
  const [ifFlagged, ifPassed] = records.label[row] ? [caught, "Missed"] : ["A false alarm", "Right"];
  const outcome = isFlagged(row) ? ifFlagged : ifPassed;
  const peers = `${records.is_ch[row] ? "heads" : "members"} that it ${isFlagged(row) ? "passed" : "flagged"}`;
  const reasons = [0, 1, 2]
    .map((k) => [verdicts[`reason_${k}`][row], verdicts[`value_${k}`][row]])
    .filter(([feature]) => feature >= 0)
    .map(([feature, value]) => {
      const [name, words] = features[feature];
      const usual = valueText(name, typical[against][feature]);
      return make("li", { title: name }, `${words}: `, make("b", {}, valueText(name, value)), ` (their median: ${usual})`);
    });
  const why =
    against < 0 ? `There are no ${peers} to compare this one with.`
    : reasons.length ? `What most set it apart from the ${peers}:`
    : "The page holds no reason for this verdict.";
  const belief = `, with confidence ${verdicts.belief[row].toFixed(2)}. ${outcome}. ${why}`;
  return [
    make("p", {}, `Detector (${method}): `, make("b", { id: "predicted" }, verdict), belief),
    make("ul", {}, ...reasons),
    make("p", { className: "note" }, $("training").textContent),
  ];
}

function drawNode(round) {
  const row = round.rowOf.get(state.node), chosen = state.node !== null, lines = [];
  if (document.activeElement !== $("choose")) $("choose").value = state.node ?? "";
  const outcast = state.revealed && round.shunned.has(state.node) ? ". It is shunned" : "";
  $("role").textContent = chosen ? roleText(row) + outcast : "Click a node, or type its number.";
  Object.assign($("guess"), { hidden: !chosen, ariaPressed: state.suspects.has(state.node) });
  $("record").hidden = row === undefined;
  if (row !== undefined) {
    if (state.revealed) lines.push(truthLine(row), ...(verdicts ? verdictLines(row) : []));
    if (!state.revealed || !verdicts) lines.push(evidence(row));
    drawRecord(round, row);
  }
  $("verdict").replaceChildren(...lines);

  const suspects = [...state.suspects].sort((a, b) => a - b);
  const right = state.revealed && suspects.filter((node) => nodes.attack[placeOf.get(node)]).length;
  const score = state.revealed ? ` Attackers among them: ${right} of ${suspects.length}.` : "";
  $("guesses").textContent = suspects.length ? `You suspect node${suspects.length > 1 ? "s" : ""} ${suspects.join(", ")}.${score}` : "";
}

function evidence(row) {
  const of = (name, noun) => counted(records[name][row], noun);
  const own = records.is_ch[row] ? `${of("data_sent_to_bs", "packet")} for the base` : of("data_s", "reading");
  return make("p", {}, `It sent ${of("adv_s", "ADV")}, ${of("join_s", "JOIN")}, ${of("sch_s", "schedule")} and ${own}. ` +
    `It received ${of("data_r", "reading")}. Its whole record is below.`);
}

function drawRecord(round, row) {
  $("record-title").textContent = `The record of node ${state.node} in round ${round.number}`;
  const entries = [...COLUMNS]
    .filter(([name, { role }]) => role === "feature" || name === "head" || (role !== "identifier" && state.revealed))
    .map(([name, { meaning }]) => {
      const value = make("dd", {}, valueText(name, records[name][row]));
      value.dataset.column = name;
      return make("div", {}, make("dt", {}, `${meaning} `, make("small", {}, name)), value);
    });
  $("record").querySelector("dl").replaceChildren(...entries);
}

function drawTally() {
  if (!verdicts) return;
  const rows = [...records.label.keys()], attacks = rows.filter((row) => records.label[row]);
  const caught = attacks.filter(isFlagged).length, alarms = rows.filter(isFlagged).length - caught;
  $("tally").textContent =
    `In the records on this page, the detector flagged ${figure(caught)} of ${figure(attacks.length)} attacks, ` +
    `and ${figure(alarms)} of ${figure(rows.length - attacks.length)} normal ones.`;
}
