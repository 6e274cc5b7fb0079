// Text on the field. A label takes the first free place near its node, or is left out.

const FONT = (size) => `600 ${size}px system-ui, sans-serif`;
let labelBoxes = [];

function clearLabels() {
  labelBoxes = [];
}

// It goes `gap` below the point if there is room, else above it or to one side.
function label(pen, text, x, y, gap, colour, size) {
  pen.font = FONT(size);
  const [half, tall] = [pen.measureText(text).width / 2 + 3, 0.6 * size];
  const places = gap ? [[0, gap + tall], [0, -gap - tall], [gap + half, 0], [-gap - half, 0]] : [[0, 0]];
  for (const [across, down] of places) {
    const left = Math.max(0, Math.min(x + across - half, view.width - 2 * half));
    const top = gap ? y + down - tall : Math.max(0, Math.min(y - tall, view.height - 2 * tall));
    const box = [left, top, left + 2 * half, top + 2 * tall];
    const inside = box[1] >= 0 && box[3] <= view.height && box[2] <= view.width;
    if (inside && !labelBoxes.some((other) => overlap(box, other))) {
      labelBoxes.push(box);
      return write(pen, text, left + half, top + tall, colour, size);
    }
  }
}

const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

function write(pen, text, x, y, colour, size) {
  pen.font = FONT(size);
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  Object.assign(pen, { fillStyle: colour, strokeStyle: "#fff", lineWidth: 4 });
  pen.setLineDash([]);
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}
