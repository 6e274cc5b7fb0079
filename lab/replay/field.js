// The field. Every state has a shape of its own, so that colour is never the only sign.

const INK = "#16202b", GREY = "#8a929b", BLUE = "#0072b2", RED = "#c24e00", PURPLE = "#882255", GREEN = "#00694c";
const CLUSTER_COLOURS = ["#0072b2", "#009e73", "#56b4e9", "#999933", "#332288", "#44aa99", "#cc79a7"];
const canvas = $("field");
const view = { x: [], y: [], base: [0, 0], radius: 5 };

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
};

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

function write(pen, text, x, y, colour, size) {
  pen.font = `600 ${size}px system-ui, sans-serif`;
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  Object.assign(pen, { fillStyle: colour, strokeStyle: "#fff", lineWidth: 4 });
  const half = pen.measureText(text).width / 2 + 2;
  x = Math.max(half, Math.min(x, view.width - half));
  pen.setLineDash([]);
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

function fitField() {
  const { clientWidth: width, clientHeight: height } = canvas;
  const rem = parseFloat(getComputedStyle(canvas).fontSize);
  const extent = (values, start = [Infinity, -Infinity]) =>
    values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], start);
  const span = (axis, side) => extent((places ?? nodes)[axis], nodes.node.length < data.size ? undefined : [0, side]);
  const [[left, right], [bottom, top]] = [span("x", data.field[0]), span("y", data.field[1])];
  // A base outside the field is drawn in the margin on its side.
  const [baseX, baseY] = ["x", "y"].map((axis, k) => extent(bases?.[axis] ?? [data.base[k]]));
  const [west, east, north, south] = [baseX[0] < left, baseX[1] > right, baseY[1] > top, baseY[0] < bottom].map(
    (outside) => rem * (outside ? 3 : 1.5),
  );
  const scale = Math.min((width - west - east) / (right - left || 1), (height - north - south) / (top - bottom || 1));
  const [across, down] = [scale * (right - left), scale * (top - bottom)];
  const [x0, y0] = [(width + west - east - across) / 2, (height + north - south - down) / 2];
  const [toX, toY] = [(x) => x0 + scale * (x - left), (y) => y0 + scale * (top - y)];
  const within = (value, start, length) => Math.max(start - 2 * rem, Math.min(value, start + length + 2 * rem));
  const placeBase = (x, y) => ({
    base: [within(toX(x), x0, across), within(toY(y), y0, down)],
    beyond: Math.hypot(Math.max(left - x, 0, x - right), Math.max(bottom - y, 0, y - top)),
  });
  Object.assign(view, {
    width, height, rem, toX, toY, placeBase,
    ...placeBase(...data.base),
    box: [x0, y0, across, down],
    metres: `${figure(right - left)} m by ${figure(top - bottom)} m`,
    x: nodes.x.map(toX),
    y: nodes.y.map(toY),
    radius: Math.max(1.6, Math.min(0.55 * rem, 0.125 * Math.sqrt((across * down) / nodes.x.length))),
  });
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
}

// A dead node stays where it was last alive. A line leads to where the chosen one will be next.
function placeNodes(pen, round) {
  Object.assign(view, view.placeBase(bases.x[state.index], bases.y[state.index]));
  for (let row = 0; records.round[row] <= round.number; row++) {
    const place = placeOf.get(records.node[row]);
    if (place !== undefined) [view.x[place], view.y[place]] = [view.toX(places.x[row]), view.toY(places.y[row])];
  }
  const next = rowsOf(records, round.number + 1).find((row) => records.node[row] === state.node);
  if (next !== undefined && !isFalse(state.node)) {
    stroke(pen, INK, 1.5, [2, 3], () => segment(pen, pointOf(state.node), [view.toX(places.x[next]), view.toY(places.y[next])]));
  }
}

// Undefined for a node outside the part shown, and for a false name while attackers are hidden.
function pointOf(node) {
  if (node === BASE) return view.base;
  const place = placeOf.get(nodeOf(node));
  return place === undefined ? undefined : [view.x[place], view.y[place]];
}

function nodeNear(x, y) {
  const apart = Array.from(view.x, (_, place) => Math.hypot(view.x[place] - x, view.y[place] - y));
  const least = Math.min(...apart);
  return least < 2 * view.rem ? nodes.node[apart.indexOf(least)] : null;
}

const between = (from, to, share) => from.map((start, k) => start + share * (to[k] - start));

function drawField(round) {
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, view.width, view.height);
  pen.fillStyle = "#f4f7f9";
  pen.fillRect(...view.box);
  if (places) placeNodes(pen, round);
  if (state.phase === ADVERTISE) drawAdverts(pen, round);
  if (state.phase >= JOIN) drawLinks(pen, round);
  if (state.phase === FORWARD) drawUplinks(pen, round);
  drawNodes(pen, round);
  const [x, y] = view.base, [left, top, across, down] = view.box, size = 0.85 * view.rem;
  write(pen, "★", x, y, INK, 1.9 * view.rem);
  const name = view.beyond ? `Base, ${figure(Math.ceil(view.beyond))} m further` : "Base";
  const aside = (view.beyond ? 5.6 : 2.2) * view.rem;
  write(pen, name, x + (x + 2 * aside < view.width ? aside : -aside), y, INK, size);
  write(pen, view.metres, left + across - 4 * view.rem, top + down + 0.9 * view.rem, "#4a5561", 0.9 * size);
}

function drawAdverts(pen, round) {
  for (const row of round.rows.filter((row) => happened.adv_s[row])) {
    const [x, y] = pointOf(records.node[row]), sent = happened.adv_s[row];
    const width = happened.adv_power[row] > 0 ? 3 : 1.2;
    for (let ring = 0; ring < Math.min(sent, 12); ring++) {
      stroke(pen, "#009e7399", width, [], () => pen.arc(x, y, view.radius * (5 + 1.1 * ring), 0, 7));
    }
    if (sent > 1) write(pen, `${figure(sent)} ADVs`, x, y - 4.6 * view.radius, INK, 0.85 * view.rem);
  }
}

function drawLinks(pen, round) {
  const colours = new Map(round.heads.map((head, k) => [head, CLUSTER_COLOURS[k % CLUSTER_COLOURS.length]]));
  for (const row of round.links) {
    const [from, via, to] = [links.identity, links.via, links.head].map((column) => pointOf(column[row]));
    if (!from || !via || !to) continue;
    const silent = !(state.phase === JOIN ? links.joined : links.scheduled)[row];
    const collides = state.phase >= SEND && links.collided[row];
    const colour = collides ? RED : silent ? GREY : colours.get(links.head[row]);
    const dashes = collides ? [6, 4] : silent ? [2, 4] : [];
    stroke(pen, `${colour}aa`, Math.min(1.3, view.radius / 3), dashes, () => segment(pen, from, via));
    if (links.via[row] !== links.head[row]) stroke(pen, INK, 2, [1, 5], () => segment(pen, via, to));
    if (state.phase === SEND && sendsNow(round, links.head[row], links.slot[row]) && links.sent[row]) {
      stroke(pen, collides ? RED : "#e69f00", 4, [], () => segment(pen, from, via));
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
    const colour = widest > 1 ? "#16202b99" : "#16202b30";
    if (share) stroke(pen, colour, widest * Math.max(share, 0.25), [], () => segment(pen, from, to));
    else stroke(pen, RED, 2, [], () => segment(pen, from, stop));
    if (share <= 0.9) MARKS.failed(pen, ...stop, view.radius);
  }
}

function drawNodes(pen, round) {
  const r = view.radius, roomy = nodes.node.length <= 300, labels = [];
  nodes.node.forEach((node, place) => {
    const [x, y, row] = [view.x[place], view.y[place], round.rowOf.get(node)];
    const ended = state.phase === FORWARD;
    if (state.suspects.has(node)) labels.push(() => MARKS.suspect(pen, x, y, r));
    if (state.revealed && nodes.attack[place]) {
      MARKS[records.label[row] ? "attacking" : "dormant"](pen, x, y, r);
    }
    if (row === undefined) return MARKS.dead(pen, x, y, r);
    if (state.revealed && ended && isFlagged(row)) MARKS.flagged(pen, x, y, r);
    const charge = charges[ended ? "after" : "before"][row];
    MARKS[happened.is_ch[row] ? "head" : "node"](pen, x, y, r, charge);
    if (state.revealed && round.shunned.has(node)) MARKS.shunned(pen, x, y, r);
    if (!charge) MARKS.dead(pen, x, y, 2 * r);

    const attack = state.revealed && records.label[row] ? data.labels[records.label[row]] : "";
    if (node === nodeOf(state.node) || (roomy && (attack || happened.is_ch[row]))) {
      const below = y + 3.5 * r + 0.45 * view.rem;
      labels.push(() => write(pen, `${node} ${attack}`.trim(), x, below, attack ? RED : INK, 0.9 * view.rem));
    } else if (r > 5.5 && state.phase === SCHEDULE && happened.rank[row]) {
      labels.unshift(() => write(pen, happened.rank[row], x + 2 * r, y - 1.2 * r, INK, 0.72 * view.rem));
    }
  });
  if (state.revealed && state.phase === FORWARD) {
    const flagged = new Set(round.falseRows.filter(isFlagged).map((row) => nodeOf(records.node[row])));
    for (const node of flagged) MARKS.falseFlagged(pen, ...pointOf(node), r);
  }
  for (const name of witnessesOf(round, state.node).map((row) => witnesses.name[row]).filter(pointOf)) {
    const [x, y] = pointOf(name);
    MARKS.witness(pen, x, y, r);
    if (roomy && !round.heads.includes(name)) write(pen, name, x, y - 2.7 * r - 0.6 * view.rem, GREEN, 0.85 * view.rem);
  }
  if (pointOf(state.node)) {
    const [x, y] = pointOf(state.node), half = Math.max(4.2 * r, 12);
    stroke(pen, INK, 2, [half / 2, half, half / 2, 0], () => pen.rect(x - half, y - half, 2 * half, 2 * half));
  }
  for (const label of labels) label();
}

function drawLegend() {
  const entries = [
    ["node", "Node, filled to its battery", 12], ["head", "Head", 11], ["dead", "Dead", 14],
    ["failed", "Packets missing at the next hop", 10],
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
}
