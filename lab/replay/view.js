// From metres to pixels: the field's place on the canvas, with its zoom.

const canvas = $("field");
const view = { x: [], y: [], base: [0, 0], radius: 5, zoom: 1, centre: [0.5, 0.5] };
const MOST_ZOOM = 16;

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
  const whole = Math.min((width - west - east) / (right - left || 1), (height - north - south) / (top - bottom || 1));
  const scale = whole * view.zoom, [across, down] = [scale * (right - left), scale * (top - bottom)];
  view.centre = view.centre.map((share) => Math.max(0.5 / view.zoom, Math.min(share, 1 - 0.5 / view.zoom)));
  const x0 = (width + west - east) / 2 - across * view.centre[0];
  const y0 = (height + north - south) / 2 - down * view.centre[1];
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
  canvas.classList.toggle("zoomed", view.zoom > 1);
}

// It closes in on the chosen node, if there is one.
function zoomBy(factor) {
  view.zoom = Math.max(1, Math.min(view.zoom * factor, MOST_ZOOM));
  centreOn(pointOf(state.node));
}

function centreOn(point) {
  const [left, top, across, down] = view.box;
  if (point) view.centre = [(point[0] - left) / (across || 1), (point[1] - top) / (down || 1)];
  fitField();
}

function panBy(x, y) {
  view.centre = [view.centre[0] - x / (view.box[2] || 1), view.centre[1] - y / (view.box[3] || 1)];
  fitField();
}

const inView = ([x, y]) => x >= 0 && x <= view.width && y >= 0 && y <= view.height;

// A dead node stays where it was last alive.
function moveNodes(round) {
  Object.assign(view, view.placeBase(bases.x[state.index], bases.y[state.index]));
  for (let row = 0; records.round[row] <= round.number; row++) {
    const place = placeOf.get(records.node[row]);
    if (place !== undefined) [view.x[place], view.y[place]] = pointOfRow(row);
  }
}

const pointOfRow = (row) => [view.toX(places.x[row]), view.toY(places.y[row])];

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
