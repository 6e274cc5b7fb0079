// The reader's suspects, who really attacks, and whom the detector flagged.

const MOST_LISTED = 60;
const inOrder = (names) => [...names].sort((a, b) => a - b);
const attackOf = (name) => nodes.attack[placeOf.get(nodeOf(name))];

// The address holds the suspects, so that a reload keeps them. A notebook's frame has no address.
function recall() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (given.has("hidden")) state.revealed = false;
  const names = (given.get("suspects") ?? "").split(",").filter(Boolean).map(Number);
  state.suspects = new Set(names.filter((name) => NAMES.includes(name)));
}

function remember() {
  const hidden = data.labels && !state.revealed ? ["hidden"] : [];
  const hash = [...hidden, ...(state.suspects.size ? [`suspects=${inOrder(state.suspects)}`] : [])].join("&");
  if (window === window.top && hash !== location.hash.slice(1)) history.replaceState(null, "", `#${hash}`);
}

function nameList(id, title, names, text = (name) => `${name}`) {
  const more = names.length > MOST_LISTED ? ` and ${figure(names.length - MOST_LISTED)} more` : "";
  const buttons = names.slice(0, MOST_LISTED).flatMap((name) => [nameButton(name, text(name)), " "]);
  return names.length ? make("p", { id, className: "names" }, `${title}: `, ...buttons, more) : "";
}

function drawLists(round) {
  const suspects = inOrder(state.suspects);
  const right = state.revealed ? suspects.filter(attackOf) : [];
  const score = state.revealed ? ` Attackers among them: ${right.length} of ${suspects.length}.` : "";
  $("guesses").textContent = suspects.length ? `You suspect node${suspects.length > 1 ? "s" : ""} ${suspects.join(", ")}.${score}` : "";
  if (!state.revealed) return $("lists").replaceChildren();
  const found = new Set(right.map(nodeOf)), withAttack = (name) => `${name} ${data.labels[attackOf(name)]}`;
  const missed = [...nodes.node].filter((node) => attackOf(node) && !found.has(node));
  const flagged = [...round.rows, ...round.falseRows].filter(isFlagged).map((row) => records.node[row]);
  $("lists").replaceChildren(
    nameList("right", "Rightly suspected", right, withAttack),
    nameList("wrong", "Wrongly suspected", suspects.filter((name) => !attackOf(name))),
    nameList("flagged", "Flagged in this round", flagged),
    nameList("attackers", suspects.length ? "Attackers that you missed" : "The attackers", missed, withAttack),
  );
}
