// The line with the input on its left and the enlarged picture on its right.
const LABEL_ROOM = 80;

/** Puts the line in its place, and gives how far across the canvas that is, or null if there is none. */
function placeWipe() {
  $("wipe").hidden = state.wipe === null;
  if (state.wipe === null) return null;
  const { left, top } = placement(), x = Math.max(0, left), y = Math.max(0, top);
  const width = canvas.clientWidth - 2 * x;
  Object.assign($("wipe").style, { left: `${x}px`, right: `${x}px`, top: `${y}px`, bottom: `${y}px` });
  $("line").style.left = `${100 * state.wipe}%`;
  $("line").setAttribute("aria-valuenow", Math.round(100 * state.wipe));
  $("before-label").hidden = state.wipe * width < LABEL_ROOM;
  $("after-label").hidden = (1 - state.wipe) * width < LABEL_ROOM;
  return x + state.wipe * width;
}

function moveWipe(share) {
  state.wipe = clamp(share, 0, 1);
  paint();
}

function listenToWipe() {
  const line = $("line");
  $("compare").onclick = () => {
    state.wipe = state.wipe === null ? 0.5 : null;
    $("compare").setAttribute("aria-pressed", state.wipe !== null);
    redraw();
  };
  line.onpointerdown = (event) => event.button === 0 && line.setPointerCapture(event.pointerId);
  line.onpointermove = (event) => {
    const box = $("wipe").getBoundingClientRect();
    if (line.hasPointerCapture(event.pointerId)) moveWipe((event.clientX - box.left) / box.width);
  };
  line.onkeydown = ({ key }) => key in ARROWS && moveWipe(state.wipe + ARROWS[key][0] / 20);
}
