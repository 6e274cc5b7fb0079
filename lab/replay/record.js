// A node's record: what the base station was told, beside what happened.

const COLUMNS = new Map(data.columns.map(([name, role, unit, observable, meaning]) => [name, { role, unit, observable, meaning }]));
const SHOWN_UNITS = ["m", "s", "J", "dB", "dBm"];

function valueText(name, value) {
  const { role, unit } = COLUMNS.get(name) ?? {};
  if (value === null || isNaN(value)) return NOT_REPORTED;
  if (role === "label") return data.labels[value];
  if (role === "truth" && !unit) return value ? "yes" : "no";
  if (!role && value === -1) return "none"; // a history feature that is a mean or a ratio of nothing
  if (role === "identifier") return `${value}`;
  return SHOWN_UNITS.includes(unit) ? `${figure(value + 0)} ${unit}` : figure(value + 0); // -0 + 0 is 0
}

// `sides` has each side's heading and table.
function recordTable(title, names, sides, row) {
  const lines = names.map((name) => {
    const cells = sides.map(([heading, table]) =>
      make("td", { className: heading.toLowerCase() }, table[name] ? valueText(name, table[name][row]) : ""),
    );
    const line = make("tr", {}, make("th", { scope: "row" }, `${COLUMNS.get(name).meaning} `, make("small", {}, name)), ...cells);
    line.dataset.column = name;
    return line;
  });
  return tableOf([title, ...sides.map(([heading]) => heading)], lines);
}

function drawRecord(round) {
  const row = round.rowOf.get(state.node);
  if (($("record").hidden = row === undefined)) return;
  const real = !isFalse(state.node);
  $("record-title").textContent = `The record of ${real ? "node" : "name"} ${state.node} in round ${round.number}`;
  const [known, truth] = [["identifier", "feature"], ["label", "truth"]].map((roles) =>
    [...COLUMNS.keys()].filter((name) => roles.includes(COLUMNS.get(name).role)),
  );
  const [seen, told] = [true, false].map((wanted) => known.filter((name) => COLUMNS.get(name).observable === wanted));
  const reported = IDEAL ? [] : [["Reported", records]];
  const sides = [...reported, ...(IDEAL || (state.revealed && real) ? [["Happened", happened]] : [])];
  $("record-tables").replaceChildren(
    make("div", {}, recordTable("What others can see", seen, sides, row)),
    make("div", {}, recordTable("Its own word", told, sides, row),
      state.revealed ? recordTable("Ground truth", truth, [["Happened", records]], row) : ""),
  );
}
