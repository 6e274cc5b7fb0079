// The simulator's tables, and what the reader has chosen to see. The page computes no outcome.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const tables = await unpack(data);
const { nodes, records, links, uplinks, rounds, verdicts, shunned } = tables;

const [ELECT, ADVERTISE, JOIN, SCHEDULE, SEND, FORWARD] = [0, 1, 2, 3, 4, 5];
const BASE = -1;
const state = { index: 0, phase: FORWARD, node: null, revealed: !!data.labels, slot: 0, suspects: new Set() };
const placeOf = new Map(Array.from(nodes.node, (node, place) => [node, place]));

async function unpack({ contents, numbers }) {
  const bytes = Uint8Array.from(atob(numbers), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const all = new Float32Array(await new Response(stream).arrayBuffer());
  const found = {};
  let start = 0;
  for (const [table, name, length] of contents) {
    (found[table] ??= {})[name] = all.subarray(start, (start += length));
  }
  return found;
}

// Tables are in order of round.
function rowsOf(table, round) {
  let [low, high] = [0, table.round.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (table.round[middle] < round) low = middle + 1;
    else high = middle;
  }
  const rows = [];
  while (table.round[low] === round) rows.push(low++);
  return rows;
}

function roundAt(index) {
  const number = rounds.round[index];
  const rows = rowsOf(records, number);
  return {
    number,
    rows,
    rowOf: new Map(rows.map((row) => [records.node[row], row])),
    heads: rows.filter((row) => records.is_ch[row]).map((row) => records.node[row]),
    links: rowsOf(links, number),
    shunned: new Set(shunned ? rowsOf(shunned, number).map((row) => shunned.node[row]) : []),
    uplinkOf: new Map(rowsOf(uplinks, number).map((row) => [uplinks.node[row], row])),
  };
}

const verdictOf = (row) => data.detector.classes[verdicts.verdict[row]];
const isFlagged = (row) => !!verdicts && verdicts.verdict[row] !== data.detector.normal;
const sum = (rows, value) => rows.reduce((total, row) => total + value(row), 0);

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const PRECISE = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const figure = (value) => (Math.abs(value) >= 1000 ? WHOLE : PRECISE).format(value);
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(1)}%`;

// Children that are strings become text, never markup.
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
