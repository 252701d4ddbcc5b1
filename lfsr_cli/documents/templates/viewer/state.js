// What the user has chosen, and how the picture lies on the screen.
const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const data = JSON.parse($("data").textContent);
const canvas = $("picture");
const size = { width: 1, height: 1 };
const LARGEST_PIXEL = 6; // Zooming stops when a pixel of the picture is so many wide on the screen.
const state = {
  focus: data.focus,
  aperture: 1,
  eye: { right: 0, down: 0 }, // It counts views.
  zoom: 1, // At 1 the whole picture fits.
  middle: { x: 0.5, y: 0.5 }, // This share of the picture lies left of and above the middle of the screen.
  wipe: null,
  mark: null,
};

const fittingScale = () => Math.min(canvas.clientWidth / size.width, canvas.clientHeight / size.height) || 1;

/** Gives the screen pixels to one of the picture, and where its corner lies on the canvas. */
function placement() {
  const scale = fittingScale() * state.zoom;
  const corner = (room, side, share) => (side <= room ? (room - side) / 2 : clamp(room / 2 - share * side, room - side, 0));
  return {
    scale,
    left: corner(canvas.clientWidth, scale * size.width, state.middle.x),
    top: corner(canvas.clientHeight, scale * size.height, state.middle.y),
  };
}

function toPicture(point) {
  const { scale, left, top } = placement();
  return { x: (point.x - left) / scale, y: (point.y - top) / scale };
}

/** Gives the part of the picture that is on the screen, widened by a `margin`, in whole pixels of the picture. */
function visiblePart(margin = 0) {
  const first = toPicture({ x: 0, y: 0 }), last = toPicture({ x: canvas.clientWidth, y: canvas.clientHeight });
  const x = Math.max(0, Math.floor(first.x - margin)), y = Math.max(0, Math.floor(first.y - margin));
  const width = Math.min(size.width, Math.ceil(last.x + margin)) - x;
  const height = Math.min(size.height, Math.ceil(last.y + margin)) - y;
  return { x, y, width: Math.max(1, width), height: Math.max(1, height) };
}

/** Zooms by a `factor`, so that what lay at the point `from` of the canvas then lies at `to`. */
function zoomAndPan(factor, from = { x: canvas.clientWidth / 2, y: canvas.clientHeight / 2 }, to = from) {
  const held = toPicture(from);
  state.zoom = clamp(state.zoom * factor, 1, Math.max(4, LARGEST_PIXEL / fittingScale()));
  const { scale } = placement();
  state.middle = {
    x: (held.x + (canvas.clientWidth / 2 - to.x) / scale) / size.width,
    y: (held.y + (canvas.clientHeight / 2 - to.y) / scale) / size.height,
  };
  redraw();
}

function lookFrom(right, down) {
  state.eye = { right: clamp(right, -data.reach[1], data.reach[1]), down: clamp(down, -data.reach[0], data.reach[0]) };
  state.mark = null;
  redraw();
}

function focusAt(disparity, mark = null) {
  $("focus").value = state.focus = clamp(disparity, ...data.range);
  state.mark = mark;
  redraw();
}

function recentre() {
  state.zoom = 1;
  lookFrom(0, 0);
}
