// The run over time, beside any other runs that the page was given.

const CHART = { width: 400, height: 130, left: 50, right: 392, top: 8, bottom: 110 };
const LINES = [[BLUE, "", 2.2], ["#4a5561", "5 4", 1.6], [RED, "1.5 3", 1.8]];
const MEASURES = [
  ["Readings delivered", (of, k) => of.readings_delivered[k] / of.readings_sent[k], percent],
  ["Living nodes", (of, k) => of.alive[k] - of.deaths[k], figure],
  ["Energy left", (of, k) => of.energy_left[k], (joules) => `${figure(joules)} J`],
];
const SERIES = [["This run", rounds], ...(data.beside ?? []).map((name, k) => [name, tables[`beside_${k}`]])];
const LAST_ROUND = Math.max(2, ...SERIES.map(([, of]) => of.round.at(-1)));
const chartX = (round) => CHART.left + ((CHART.right - CHART.left) * (round - 1)) / (LAST_ROUND - 1);

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function line(k, d) {
  const [colour, dashes, width] = LINES[k % LINES.length];
  return shape("path", { d, fill: "none", stroke: colour, "stroke-dasharray": dashes, "stroke-width": width });
}

function chart([name, measure, format], seek) {
  const points = SERIES.map(([, of]) =>
    Array.from(of.round, (round, k) => [round, measure(of, k)]).filter(([, value]) => !isNaN(value)),
  );
  const peak = Math.max(...points.flat().map(([, value]) => value)) || 1, unit = 10 ** Math.floor(Math.log10(peak)) / 2;
  const most = format === percent ? 1 : unit * Math.ceil(peak / unit);
  const y = (value) => CHART.bottom - ((CHART.bottom - CHART.top) * value) / most;
  const text = (words, x, y, anchor) => shape("text", { x, y, "text-anchor": anchor }, words);
  const svg = shape("svg", { viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: "img", "aria-label": `${name} by round` });
  for (const value of [0, most / 2, most]) {
    svg.append(
      shape("path", { d: `M${CHART.left} ${y(value)}H${CHART.right}`, stroke: "#dde2e6" }),
      text(format === percent ? `${100 * value}%` : figure(value), CHART.left - 5, y(value) + 4, "end"),
    );
  }
  const path = (each) => each.map(([round, value], k) => `${k ? "L" : "M"}${chartX(round)} ${y(value)}`).join("");
  svg.append(
    text("Round 1", CHART.left, CHART.height - 5, "start"),
    text(figure(LAST_ROUND), CHART.right, CHART.height - 5, "end"),
    ...points.map((each, k) => line(k, path(each))).reverse(),
    shape("path", { class: "cursor", stroke: INK }),
  );
  svg.onclick = (event) => {
    const x = (event.offsetX * CHART.width) / svg.clientWidth;
    seek(Math.max(0, rounds.round.findLastIndex((round) => chartX(round) <= x + 2)));
  };
  const keys = SERIES.map(([label], k) => make("li", {}, shape("svg", { viewBox: "0 0 28 8" }, line(k, "M0 4H28")), label));
  const legend = SERIES.length > 1 ? [make("ul", { className: "legend" }, ...keys)] : [];
  return make("div", {}, make("h2", {}, `${name}: `, make("span")), svg, ...legend);
}

function markCurves(round) {
  MEASURES.forEach(([, measure, format], k) => {
    const [box, value] = [$("curves").children[k], measure(rounds, state.index)];
    box.querySelector("h2 span").textContent = isNaN(value) ? "none sent" : format(value);
    box.querySelector(".cursor").setAttribute("d", `M${chartX(round.number)} ${CHART.top}V${CHART.bottom}`);
  });
}
