// The field. Every state has a shape of its own, so that colour is never the only sign.

const INK = "#16202b", GREY = "#8a929b", BLUE = "#0072b2", RED = "#c24e00", PURPLE = "#882255", GREEN = "#00694c";
const CLUSTER_COLOURS = ["#0072b2", "#009e73", "#56b4e9", "#999933", "#332288", "#44aa99", "#cc79a7"];

const MARKS = {
  node(pen, x, y, r, charge = 0.6) {
    battery(pen, y, r, charge, BLUE, 1.2, () => pen.arc(x, y, r, 0, 7));
  },
  head(pen, x, y, r, charge = 0.6) {
    r *= 1.35;
    battery(pen, y, r, charge, INK, 2.2, () => pen.rect(x - r, y - r, 2 * r, 2 * r));
  },
  dead: (pen, x, y, r) => cross(pen, x, y, 0.7 * r, GREY, 1.5),
  attacking: (pen, x, y, r) => triangle(pen, x, y, 3.3 * r, 2.6, "#ffd9bd"),
  dormant: (pen, x, y, r) => triangle(pen, x, y, 2.5 * r, 1, null),
  flagged: (pen, x, y, r) => stroke(pen, PURPLE, 2.6, [], () => pen.arc(x, y, 3.5 * r, 0, 7)),
  falseFlagged: (pen, x, y, r) => stroke(pen, PURPLE, 2, [3, 3], () => pen.arc(x, y, 4.2 * r, 0, 7)),
  witness(pen, x, y, r) {
    r = Math.max(2.7 * r, 9);
    stroke(pen, GREEN, 2.4, [], () => {
      for (const [across, down] of [[0, -r], [r, 0], [0, r], [-r, 0]]) pen.lineTo(x + across, y + down);
      pen.closePath();
    });
  },
  shunned(pen, x, y, r) {
    stroke(pen, INK, 1.4, [], () => {
      pen.arc(x, y, 2.8 * r, 0, 7);
      segment(pen, [x - 2 * r, y + 2 * r], [x + 2 * r, y - 2 * r]);
    });
  },
  failed: (pen, x, y, r) => cross(pen, x, y, r, RED, 3),
  suspect: (pen, x, y, r) => write(pen, "?", x + 2 * r, y - 1.6 * r, INK, 3 * r + 4),
  advert: (pen, x, y, r, width = 2) => stroke(pen, "#009e7399", width, [], () => pen.arc(x, y, r, 0, 7)),
};
// The colour and dashes of each kind of line, and what it means.
const FIELD_LINES = {
  link: [`${BLUE}aa`, [], "Member to its head"],
  silent: [`${GREY}aa`, [2, 4], "Unanswered"],
  collides: [`${RED}aa`, [6, 4], "Shares its slot"],
  uplink: ["#16202b99", [], "Towards the base"],
  tunnel: [INK, [1, 5], "Tunnel"],
  walk: [INK, [2, 3], "Where the chosen node goes"],
};

function drawLine(pen, kind, width, from, to, colour = FIELD_LINES[kind][0]) {
  stroke(pen, colour, width, FIELD_LINES[kind][1], () => segment(pen, from, to));
}

function stroke(pen, colour, width, dashes, trace) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.setLineDash(dashes);
  pen.beginPath();
  trace();
  pen.stroke();
}

function segment(pen, [x, y], [toX, toY]) {
  pen.moveTo(x, y);
  pen.lineTo(toX, toY);
}

function battery(pen, y, r, charge, colour, width, trace) {
  const level = pen.createLinearGradient(0, y + r, 0, y - r);
  level.addColorStop(charge, colour);
  level.addColorStop(charge, "#fff");
  stroke(pen, colour, Math.min(width, r / 2.5), [], () => {
    trace();
    pen.fillStyle = level;
    pen.fill();
  });
}

function cross(pen, x, y, r, colour, width) {
  stroke(pen, colour, width, [], () => {
    segment(pen, [x - r, y - r], [x + r, y + r]);
    segment(pen, [x - r, y + r], [x + r, y - r]);
  });
}

function triangle(pen, x, y, r, width, fill) {
  stroke(pen, RED, width, [], () => {
    for (const turn of [0, 2.094, 4.189]) pen.lineTo(x + r * Math.sin(turn), y - r * Math.cos(turn));
    pen.closePath();
    if (fill) Object.assign(pen, { fillStyle: fill }).fill();
  });
}

const between = (from, to, share) => from.map((start, k) => start + share * (to[k] - start));

function drawField(round) {
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, view.width, view.height);
  pen.fillStyle = "#f4f7f9";
  pen.fillRect(...view.box);
  clearLabels();
  if (places) moveNodes(round);
  if (places) drawWalk(pen, round);
  if (state.phase === ADVERTISE) drawAdverts(pen, round);
  if (state.phase >= JOIN) drawLinks(pen, round);
  if (state.phase === FORWARD) drawUplinks(pen, round);
  drawNodes(pen, round);
  drawLabels(pen, round);
}

function drawWalk(pen, round) {
  const next = rowsOf(records, round.number + 1).find((row) => records.node[row] === state.node);
  if (next !== undefined && !isFalse(state.node)) drawLine(pen, "walk", 1.5, pointOf(state.node), pointOfRow(next));
}

// The most important come first, since a label that finds no room is left out.
function drawLabels(pen, round) {
  const r = view.radius, rem = view.rem, [left, top, across, down] = view.box;
  const rows = round.rows.filter((row) => inView(pointOf(records.node[row]))), roomy = rows.length <= 300;
  const beside = (name, text, colour, size = 0.9, gap = 3.3 * r) => label(pen, text, ...pointOf(name), gap, colour, size * rem);
  const attack = (row) => (state.revealed && records.label[row] ? data.labels[records.label[row]] : "");
  const name = (row) => beside(records.node[row], `${records.node[row]} ${attack(row)}`.trim(), attack(row) ? RED : INK);
  if (inView(view.base)) {
    label(pen, "★", ...view.base, 0, INK, 1.9 * rem);
    const [x, y] = view.base, aside = (view.beyond ? 6.2 : 2.6) * rem;
    const text = view.beyond ? `Base, ${figure(Math.ceil(view.beyond))} m further` : "Base";
    label(pen, text, x + (x + 1.8 * aside < view.width ? aside : -aside), y, 0, INK, 0.85 * rem);
  }
  const chosen = rows.filter((row) => records.node[row] === nodeOf(state.node));
  const named = rows.filter((row) => roomy && !chosen.includes(row) && (attack(row) || happened.is_ch[row]));
  [...chosen, ...named.filter(attack), ...named.filter((row) => !attack(row))].forEach(name);
  for (const witness of roomy ? witnessNames(round) : []) {
    if (!round.heads.includes(witness) && inView(pointOf(witness))) beside(witness, `${witness}`, GREEN, 0.85);
  }
  for (const row of rows) {
    const [node, sent, slot] = [records.node[row], happened.adv_s[row], happened.rank[row]];
    if (state.phase === ADVERTISE && sent > 1) beside(node, `${figure(sent)} ADVs`, INK, 0.85);
    if (state.phase === SCHEDULE && slot && r > 5.5) beside(node, `${slot}`, INK, 0.72, r);
  }
  if (view.zoom === 1) label(pen, view.metres, left + across - 4 * rem, top + down + 0.8 * rem, 0, "#4a5561", 0.77 * rem);
}

const witnessNames = (round) => witnessesOf(round, state.node).map((row) => witnesses.name[row]).filter(pointOf);

function drawAdverts(pen, round) {
  for (const row of round.rows.filter((row) => happened.adv_s[row])) {
    for (let ring = 0; ring < Math.min(happened.adv_s[row], 12); ring++) {
      MARKS.advert(pen, ...pointOf(records.node[row]), view.radius * (5 + 1.1 * ring), happened.adv_power[row] > 0 ? 3 : 1.2);
    }
  }
}

function drawLinks(pen, round) {
  const colours = new Map(round.heads.map((head, k) => [head, CLUSTER_COLOURS[k % CLUSTER_COLOURS.length]]));
  for (const row of round.links) {
    const head = links.head[row], mouth = state.revealed ? links.via[row] : head;
    const [from, via, to] = [links.identity[row], mouth, head].map(pointOf);
    if (!from || !via || !to) continue;
    const silent = !(state.phase === JOIN ? links.joined : links.scheduled)[row];
    const kind = state.phase >= SEND && links.collided[row] ? "collides" : silent ? "silent" : "link";
    drawLine(pen, kind, Math.min(1.3, view.radius / 3), from, via, kind === "link" ? `${colours.get(head)}aa` : undefined);
    if (mouth !== head) drawLine(pen, "tunnel", 2, via, to);
    if (state.phase === SEND && sendsNow(round, head, links.slot[row]) && links.sent[row]) {
      drawLine(pen, "link", 4, from, via, kind === "collides" ? RED : "#e69f00");
    }
  }
}

function sendsNow(round, head, slot) {
  const members = uplinks.members[round.uplinkOf.get(head)];
  return (state.slot % (members + data.spare_slots)) + 1 === slot;
}

// A line is as thick as the share that arrived. A cross marks where a tenth or more did not.
function drawUplinks(pen, round) {
  const widest = round.uplinkOf.size > 20 ? 1 : Math.min(3.5, view.radius / 2 + 0.1);
  for (const [node, row] of round.uplinkOf) {
    const [from, to] = [pointOf(node), pointOf(uplinks.to[row])];
    if (!to || !uplinks.due[row]) continue;
    const share = uplinks.received[row] / uplinks.due[row];
    const length = Math.hypot(to[0] - from[0], to[1] - from[1]) || 1;
    const stop = between(from, to, Math.min(0.6, (6.5 * view.radius) / length));
    if (share) drawLine(pen, "uplink", widest * Math.max(share, 0.25), from, to, widest > 1 ? undefined : "#16202b30");
    else drawLine(pen, "uplink", 2, from, stop, RED);
    if (share <= 0.9) MARKS.failed(pen, ...stop, view.radius);
  }
}

function drawNodes(pen, round) {
  const r = view.radius;
  nodes.node.forEach((node, place) => {
    const [x, y, row] = [view.x[place], view.y[place], round.rowOf.get(node)];
    const ended = state.phase === FORWARD;
    if (state.revealed && nodes.attack[place]) {
      MARKS[records.label[row] ? "attacking" : "dormant"](pen, x, y, r);
    }
    if (row === undefined) return MARKS.dead(pen, x, y, r);
    if (state.revealed && ended && isFlagged(row)) MARKS.flagged(pen, x, y, r);
    const charge = charges[ended ? "after" : "before"][row];
    MARKS[happened.is_ch[row] ? "head" : "node"](pen, x, y, r, charge);
    if (state.revealed && round.shunned.has(node)) MARKS.shunned(pen, x, y, r);
    if (!charge) MARKS.dead(pen, x, y, 2 * r);
  });
  if (state.revealed && state.phase === FORWARD) {
    const flagged = new Set(round.falseRows.filter(isFlagged).map((row) => nodeOf(records.node[row])));
    for (const node of flagged) MARKS.falseFlagged(pen, ...pointOf(node), r);
  }
  for (const name of witnessNames(round)) MARKS.witness(pen, ...pointOf(name), r);
  if (pointOf(state.node)) {
    const [x, y] = pointOf(state.node), half = Math.max(4.2 * r, 12);
    stroke(pen, INK, 2, [half / 2, half, half / 2, 0], () => pen.rect(x - half, y - half, 2 * half, 2 * half));
  }
  for (const point of [...state.suspects].map(pointOf).filter(Boolean)) MARKS.suspect(pen, ...point, r);
}

function drawLegend() {
  const entries = [
    ["node", "Node, filled to its battery", 12], ["head", "Head", 11], ["dead", "Dead", 14],
    ["failed", "Packets missing at the next hop", 10], ["advert", "An ADV", 18],
    ...(data.observer === "watchdogs" ? [["witness", "Witness of the chosen node", 7]] : []),
    ...(data.labels ? [["attacking", "Attacking", 6.5, true], ["dormant", "Attacker lying low", 8, true]] : []),
    ...(verdicts ? [["flagged", "Flagged by the detector", 6, true]] : []),
    ...(verdicts && records.node.some(isFalse) ? [["falseFlagged", "Flagged under a false name", 5, true]] : []),
    ...(shunned ? [["shunned", "Shunned", 7, true]] : []),
  ];
  for (const [mark, name, r, answer] of entries) {
    const sample = make("canvas", { width: 48, height: 48 });
    MARKS[mark](sample.getContext("2d"), 24, 25, r);
    $("legend").append(make("li", { className: answer ? "answer" : "" }, sample, name));
  }
  const absent = { tunnel: !links.via?.some((via, row) => via !== links.head[row]), walk: !places };
  for (const kind of Object.keys(FIELD_LINES).filter((kind) => !absent[kind])) {
    const sample = make("canvas", { width: 48, height: 48 });
    drawLine(sample.getContext("2d"), kind, kind === "uplink" ? 7 : 3, [0, 25], [48, 25]);
    $("legend").append(make("li", { className: kind === "tunnel" ? "answer" : "" }, sample, FIELD_LINES[kind][2]));
  }
}
