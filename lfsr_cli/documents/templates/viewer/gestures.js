// The mouse and the fingers on the picture.
const DRAG = 6; // A press that moves fewer pixels is a click.
const pointers = new Map();
let press = null;

function onCanvas(event) {
  const box = canvas.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

function pinch() {
  const [first, second] = pointers.values();
  return { x: (first.x + second.x) / 2, y: (first.y + second.y) / 2, gap: Math.hypot(first.x - second.x, first.y - second.y) || 1 };
}

function releaseAll() {
  pointers.clear();
  press = null;
}

function listenToGestures() {
  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, onCanvas(event));
    // A second finger ends the press for good, or lifting one of the two would jerk the viewpoint.
    press = pointers.size === 1 ? { ...onCanvas(event), eye: state.eye, isDrag: false } : null;
  };
  canvas.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return;
    if (!(event.buttons & 1)) return releaseAll(); // The release went to a menu or another window.
    const last = pointers.get(event.pointerId), point = onCanvas(event), before = pointers.size > 1 && pinch();
    pointers.set(event.pointerId, point);
    if (before) return zoomAndPan(pinch().gap / before.gap, before, pinch());
    if (!press || !(press.isDrag ||= Math.hypot(point.x - press.x, point.y - press.y) > DRAG)) return;
    if (state.zoom > 1 && !event.shiftKey) return zoomAndPan(1, last, point);
    const viewsPerPixel = (5 * Math.max(...data.reach)) / (fittingScale() * size.width);
    lookFrom(press.eye.right - (point.x - press.x) * viewsPerPixel, press.eye.down - (point.y - press.y) * viewsPerPixel);
  };
  canvas.onpointerup = (event) => {
    const point = toPicture(onCanvas(event)), isInside = point.x >= 0 && point.x < size.width && point.y >= 0 && point.y < size.height;
    if (press && !press.isDrag && isInside && shown) {
      if (!state.aperture) openTo(1); // Through a pinhole, focusing would show nothing.
      focusAt(disparityAt(point), point);
    }
    pointers.delete(event.pointerId);
    press = null;
  };
  canvas.onpointercancel = canvas.oncontextmenu = releaseAll;
  // Otherwise Safari zooms the page, and Chrome takes a quick drag for a fling and swallows the next tap.
  canvas.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
  canvas.parentElement.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1); // A pinch on a touchpad comes so.
    zoomAndPan(2 ** (-clamp(pixels, -150, 150) / 400), onCanvas(event));
  }, { passive: false });
}
