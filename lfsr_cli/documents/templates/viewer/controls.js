// The sliders, the buttons, the keys, and the size of the window.
const ZOOM_STEP = 1.5, PAN_STEP = 60, FOCUS_STEPS = 32;
const ARROWS = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };

function openTo(aperture) {
  $("aperture").value = state.aperture = aperture;
  const fNumber = data.radiusAtF1 && aperture && ` (f/${(data.radiusAtF1 / (aperture * data.radius)).toPrecision(2)})`;
  $("opening").value = aperture.toFixed(1) + (fNumber || "");
  redraw();
}

/** Does what a key stands for, and tells whether it stands for anything. */
function obey({ key, shiftKey, target }) {
  const arrow = ARROWS[key], nearer = { "+": 1, "=": 1, "-": -1 }[key];
  if (key === "Home") recentre();
  else if (key === "PageUp" || key === "PageDown") zoomAndPan(key === "PageUp" ? ZOOM_STEP : 1 / ZOOM_STEP);
  else if (nearer) focusAt(state.focus + (nearer * (data.range[1] - data.range[0])) / FOCUS_STEPS);
  else if (!arrow || target.matches("input, #line")) return false;
  else if (shiftKey) zoomAndPan(1, { x: PAN_STEP * arrow[0], y: PAN_STEP * arrow[1] }, { x: 0, y: 0 });
  else lookFrom(state.eye.right + arrow[0] / 4, state.eye.down + arrow[1] / 4);
  return true;
}

function listenToControls() {
  Object.assign($("focus"), { min: data.range[0], max: data.range[1], value: state.focus });
  $("focus").oninput = () => focusAt($("focus").valueAsNumber);
  $("aperture").oninput = () => openTo($("aperture").valueAsNumber);
  // After a slider is dragged, the arrow keys go back to the picture.
  for (const id of ["focus", "aperture"]) $(id).onpointerup = () => canvas.focus({ preventScroll: true });
  $("zoom-in").onclick = () => zoomAndPan(ZOOM_STEP);
  $("zoom-out").onclick = () => zoomAndPan(1 / ZOOM_STEP);
  $("recentre").onclick = recentre;
  $("show-help").onclick = () => $("help-dialog").showModal();
  onkeydown = (event) => {
    const isOurs = !(event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"));
    if (isOurs && obey(event)) event.preventDefault();
  };
  // The browser's own zoom leaves the picture less room, so the picture zooms along with it.
  let last = { density: devicePixelRatio, scale: fittingScale() };
  new ResizeObserver(() => {
    zoomAndPan(devicePixelRatio === last.density ? 1 : last.scale / fittingScale());
    last = { density: devicePixelRatio, scale: fittingScale() };
    if (shown) paint();
  }).observe(canvas);
}
