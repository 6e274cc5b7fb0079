// Buttons, keys and the clock.

const LAST = rounds.round.length - 1;
const SLOT_MS = 350;
let round, playing = null;

function show(changes = {}) {
  Object.assign(state, changes);
  if ("node" in changes) state.page = null; // the page of clusters that has it
  state.index = Math.max(0, Math.min(state.index, LAST));
  round = roundAt(state.index);
  document.body.classList.toggle("revealed", state.revealed);
  if (data.labels) $("reveal").checked = state.revealed;
  $("scrub").value = state.index;
  $("round").value = $("scrub").ariaValueText = `Round ${round.number} of ${data.last_round}`;
  [...$("phases").children].forEach((button, phase) => (button.ariaPressed = phase === state.phase));
  $("caption").textContent = Object.values(PHASES)[state.phase](round);
  drawField(round);
  if ("node" in changes && pointOf(state.node) && !inView(pointOf(state.node))) {
    centreOn(pointOf(state.node));
    drawField(round);
  }
  drawSchedule(round);
  markSlots(round);
  drawNode(round);
  drawLists(round);
  drawWitnesses(round);
  drawRecord(round);
  markCurves(round);
  remember();
}

function play(on = playing === null) {
  clearInterval(playing);
  playing = on ? setInterval(advance, +$("speed").value) : null;
  $("play").textContent = on ? "Pause" : "Play";
  $("verdict").ariaLive = on ? "off" : "polite";
  if (on && state.index === LAST) show({ index: 0 });
}

function advance() {
  show({ index: state.index + 1 });
  if (state.index === LAST) play(false);
}

function nextOf(list) {
  show({ node: list.find((node) => node > (state.node ?? -1)) ?? list[0] ?? state.node });
}

function suspect() {
  if (state.node !== null && !state.suspects.delete(state.node)) state.suspects.add(state.node);
  show();
}

const KEYS = {
  " ": () => play(),
  arrowleft: () => show({ index: state.index - 1 }),
  arrowright: () => show({ index: state.index + 1 }),
  h: () => nextOf(round.heads),
  n: () => nextOf(NAMES),
  s: suspect,
  a: () => show({ revealed: !!data.labels && !state.revealed }),
  "+": () => zoom(2),
  "-": () => zoom(0.5),
  escape() {
    $("choose").blur();
    show({ node: null });
  },
};

function zoom(factor) {
  zoomBy(factor);
  show();
}

Object.keys(PHASES).forEach((name, phase) => {
  KEYS[phase + 1] = () => show({ phase, slot: 0 });
  $("phases").append(make("button", { onclick: KEYS[phase + 1] }, `${phase + 1} ${name}`));
});
for (const [fate, name] of Object.entries(FATES)) {
  $("fates").append(make("li", {}, make("i", { className: fate }), name));
}
$("curves").append(...MEASURES.map((measure) => chart(measure, (index) => show({ index }))));

$("play").onclick = KEYS[" "];
$("back").onclick = KEYS.arrowleft;
$("on").onclick = KEYS.arrowright;
$("guess").onclick = suspect;
$("speed").onchange = () => play(playing !== null);
$("scrub").max = LAST;
$("scrub").oninput = () => show({ index: +$("scrub").value });
$("choose").oninput = ({ target }) => show({ node: NAMES.includes(target.valueAsNumber) ? target.valueAsNumber : null });
if (data.labels) $("reveal").onchange = KEYS.a;
$("closer").onclick = KEYS["+"];
$("further").onclick = KEYS["-"];
$("earlier").onclick = () => show({ page: state.page - 1 });
$("later").onclick = () => show({ page: state.page + 1 });
let pointer = null, dragged = 0;
canvas.onpointerdown = (event) => void ([pointer, dragged] = [event, 0]);
canvas.onpointermove = (event) => {
  if (!pointer || !event.buttons || view.zoom === 1) return;
  const [x, y] = [event.clientX - pointer.clientX, event.clientY - pointer.clientY];
  [pointer, dragged] = [event, dragged + Math.hypot(x, y)];
  panBy(x, y);
  drawField(round);
};
canvas.onclick = (event) => {
  if (dragged < 6) show({ node: nodeNear(event.offsetX, event.offsetY) });
};
$("side").onclick = ({ target }) => {
  const node = Number(target.closest("[data-node]")?.dataset.node);
  if (NAMES.includes(node)) show({ node });
};
// Space always plays, so a button is pressed with Enter. A box keeps the keys that it has a use for.
function keyOf(event) {
  const key = event.key.toLowerCase();
  const own = event.target.matches("#choose") ? /^(\d|arrow.*)$/ : event.target.matches("select, #reveal") ? /^( |arrow.*)$/ : null;
  const ours = Object.hasOwn(KEYS, key) && !own?.test(key) && !(event.ctrlKey || event.metaKey || event.altKey);
  if (ours) event.preventDefault();
  return ours ? KEYS[key] : undefined;
}
document.onkeydown = (event) => void keyOf(event)?.();
document.onkeyup = (event) => void keyOf(event); // Firefox presses a button as Space comes up
onhashchange = () => {
  recall();
  show();
};
onresize = () => {
  fitField();
  show();
};

if (!matchMedia("(prefers-reduced-motion: reduce)").matches) {
  setInterval(() => {
    if (state.phase !== SEND) return;
    state.slot += 1;
    drawField(round);
    markSlots(round);
  }, SLOT_MS);
}
recall();
drawLegend();
drawTally();
onresize();
