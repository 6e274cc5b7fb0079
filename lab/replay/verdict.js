// The words: what a phase did, and a node's role and verdict.

const PHASES = {
  Elect: (round) =>
    `${counted(round.heads.length, "node")} of ${figure(round.rows.length)} became head. ` +
    "A head spends far more energy than a member, so the job should go round.",
  Advertise: () =>
    `${counted(total("adv_s"), "ADV")} went out. An honest head broadcasts one, and all who hear it pay to listen.`,
  Join: () =>
    `Each other node answers the ADV that it heard loudest. ${counted(total("join_s"), "JOIN")} went out, ` +
    `and heads received ${figure(total("join_r"))}.`,
  Schedule: () =>
    `An honest head sends one schedule, with a slot for each member. ${counted(total("sch_s"), "schedule")} ` +
    `went out, and ${counted(total("sch_r"), "node")} got a slot.`,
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

const total = (name) => rounds[name][state.index];

function roleText(round, row) {
  if (isFalse(state.node)) {
    const link = linkOf(round, state.node);
    return link === undefined ? "is a name that nobody used in this round" : `is a name that chose head ${links.head[link]}`;
  }
  if (row === undefined) return "is dead";
  const joules = (state.revealed ? happened : records).energy_left[row];
  const battery = isNaN(joules) ? "" : `, with ${valueText("energy_left", joules)} left`;
  if (happened.is_ch[row]) {
    const joined = round.links.filter((link) => links.head[link] === state.node && links.joined[link]);
    const forged = state.revealed ? joined.filter((link) => isFalse(links.identity[link])).length : 0;
    return `is head, and ${counted(joined.length, "name")} joined it${forged ? ` (${forged} false)` : ""}${battery}`;
  }
  if (happened.head[row] === BASE) return `has no head${battery}`;
  return `chose head ${happened.head[row]}, and has ${happened.rank[row] ? `slot ${happened.rank[row]}` : "no slot"}${battery}`;
}

// From a false name to its owner, and from an owner to its false names.
function ownerLines(round) {
  const node = nodeOf(state.node);
  if (node !== state.node) {
    return [make("p", { id: "names" }, "It is a false name of ", nameButton(node, `node ${node}`), ", whose record has what happened.")];
  }
  const buttons = [...FALSE_NAMES].filter((name) => nodeOf(name) === node).map((name) => {
    const row = round.rowOf.get(name);
    return nameButton(name, row !== undefined && isFlagged(row) ? `${name}, flagged` : `${name}`);
  });
  return buttons.length ? [make("p", { id: "names" }, "Its false names: ", ...buttons)] : [];
}

function truthLine(row) {
  const attack = attackOf(state.node);
  const acting = records.label[row] > 0;
  const remarks = [
    attack && !acting && `an attacker (${data.labels[attack]}) that is not acting in this round`,
    acting && !records.effective[row] && "though it broke no rule in this round",
  ].filter(Boolean);
  const besides = [
    records.victim[row] && ` Another node's attack ${attack ? "also " : ""}harmed it.`,
    records.faulty[row] && " It had a fault, which was no attack.",
  ].filter(Boolean);
  const name = make("b", { id: "truth" }, data.labels[records.label[row]]);
  return make("p", {}, "Truth: ", name, remarks.length ? `, ${remarks.join("; ")}.` : ".", ...besides);
}

function verdictLines(row) {
  const { method, classes, features, typical } = data.detector;
  const [verdict, truth, against] = [verdictOf(row), data.labels[records.label[row]], verdicts.against[row]];
  const caught = verdict === truth ? "Right" : classes.includes(truth) ? "Caught, but misnamed" : "Caught";
  const [ifFlagged, ifPassed] = records.label[row] ? [caught, "Missed"] : ["A false alarm", "Right"];
  const outcome = isFlagged(row) ? ifFlagged : ifPassed;
  const peers = `${(against < 0 ? happened.is_ch[row] : against >= 2) ? "heads" : "members"} that it ${isFlagged(row) ? "passed" : "flagged"}`;
  const reasons = [0, 1, 2]
    .map((k) => [verdicts[`reason_${k}`][row], verdicts[`value_${k}`][row], verdicts[`other_${k}`][row]])
    .filter(([feature]) => feature >= 0)
    .map(([feature, value, other]) => {
      const [name, words] = features[feature];
      const [own, usual, some] = [value, typical[against][feature], other].map((each) => valueText(name, each));
      const contrast = own !== usual ? `their median: ${usual}` : own !== some && `some of them: ${some}`;
      return contrast && make("li", { title: name }, `${words}: `, make("b", {}, own), ` (${contrast})`);
    })
    .filter(Boolean);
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
  const outcast = state.revealed && round.shunned.has(nodeOf(state.node)) ? ". It is shunned" : "";
  $("role").textContent = chosen ? roleText(round, row) + outcast : "Click a node, or type its number.";
  Object.assign($("guess"), { hidden: !chosen, ariaPressed: state.suspects.has(state.node) });
  if (state.revealed && chosen) lines.push(...ownerLines(round));
  if (row !== undefined) {
    if (state.revealed) lines.push(truthLine(row), ...(verdicts ? verdictLines(row) : []));
    if (IDEAL && !(state.revealed && verdicts)) lines.push(evidence(row));
  } else if (state.revealed && chosen && !isFalse(state.node)) {
    const attack = attackOf(state.node);
    lines.push(make("p", { id: "truth" }, attack ? `It was an attacker (${data.labels[attack]}).` : "It was honest."));
  }
  $("verdict").replaceChildren(...lines);
}

function evidence(row) {
  const of = (name, noun) => counted(records[name][row], noun);
  const own = records.is_ch[row] ? `${of("data_sent_to_bs", "packet")} for the base` : of("data_s", "reading");
  return make("p", {}, `It sent ${of("adv_s", "ADV")}, ${of("join_s", "JOIN")}, ${of("sch_s", "schedule")} and ${own}. ` +
    `It received ${of("data_r", "reading")}. Its whole record is below.`);
}

function drawTally() {
  if (!verdicts) return;
  const rows = [...records.label.keys()], attacks = rows.filter((row) => records.label[row]);
  const caught = attacks.filter(isFlagged).length, alarms = rows.filter(isFlagged).length - caught;
  $("tally").textContent =
    `In the records on this page, the detector flagged ${figure(caught)} of ${figure(attacks.length)} attacks, ` +
    `and ${figure(alarms)} of ${figure(rows.length - attacks.length)} normal ones.`;
}
