// Keeps the canvas true to the state: at once with a draft that has the same blur, and then at the screen's resolution.
const DRAFT_PIXELS = 90_000, SHARP_DRAFT_PIXELS = 500_000, MOST_SCREEN_PIXELS = 2_500_000;
const PAUSE = 120; // So many milliseconds after the last change, the draft is refined.
let shown = null, latest = 0;

const nextFrame = () => new Promise(requestAnimationFrame);
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** Gives a canvas with a `part` of the picture, and the disparity of what each of its pixels shows. */
function* photograph(source, part, resolution, { eye, focus, aperture }) {
  const layers = seenFrom(cutLayers(source, part, resolution), eye, focus);
  const picture = newCanvas(layers.width, layers.height);
  picture.getContext("2d").putImageData(yield* throughLens(layers, focus, aperture * data.radius), 0, 0);
  return { picture, disparity: layers.front.disparity };
}

function* photographs(mostPixels) {
  // Blur and parallax bring in what lies beyond the screen.
  const spread = data.scale * (data.range[1] - data.range[0]) * (state.aperture * data.radius + Math.max(...data.reach));
  const part = visiblePart(Math.min(spread, 200));
  const resolution = Math.min(1, placement().scale * devicePixelRatio, Math.sqrt(mostPixels / (part.width * part.height)));
  const after = yield* photograph("front", part, resolution, state);
  const before = state.wipe === null ? null : yield* photograph("before", part, resolution, state);
  return { part, after, before };
}

/** Runs `steps` to their end and gives their result, or null once they are no longer wanted. */
async function inTurns(steps, isWanted = () => true, turn = 25) {
  for (let started = performance.now(); isWanted(); ) {
    const { done, value } = steps.next();
    if (done) return value;
    if (performance.now() - started > turn) {
      await pause(0);
      started = performance.now();
    }
  }
  return null;
}

async function redraw() {
  const request = ++latest, isWanted = () => request === latest;
  canvas.setAttribute("aria-busy", "true");
  await nextFrame();
  const stages = [[state.aperture ? DRAFT_PIXELS : SHARP_DRAFT_PIXELS, Infinity, PAUSE], [MOST_SCREEN_PIXELS, 25, 0]];
  for (const [pixels, turn, rest] of stages) {
    const result = await inTurns(photographs(pixels), isWanted, turn);
    if (!result) return;
    shown = result;
    paint();
    await pause(rest);
  }
  if (isWanted()) canvas.setAttribute("aria-busy", "false");
}

function paint() {
  const { scale, left, top } = placement(), { part } = shown, context = canvas.getContext("2d");
  Object.assign(canvas, { width: canvas.clientWidth * devicePixelRatio, height: canvas.clientHeight * devicePixelRatio });
  context.scale(devicePixelRatio, devicePixelRatio);
  const draw = ({ picture }) => context.drawImage(picture, left + scale * part.x, top + scale * part.y, scale * part.width, scale * part.height);
  draw(shown.after);
  const line = placeWipe();
  if (line !== null && shown.before) {
    context.rect(0, 0, line, canvas.clientHeight);
    context.clip();
    draw(shown.before);
  }
  $("mark").hidden = !state.mark;
  if (state.mark) Object.assign($("mark").style, { left: `${left + scale * state.mark.x}px`, top: `${top + scale * state.mark.y}px` });
}

/** Gives the disparity of what is seen at a point of the picture from the present viewpoint. */
function disparityAt({ x, y }) {
  const { picture, disparity } = shown.after;
  const at = (value, start, side, pixels) => clamp(Math.floor(((value - start) / side) * pixels), 0, pixels - 1);
  return disparity[at(y, shown.part.y, shown.part.height, picture.height) * picture.width + at(x, shown.part.x, shown.part.width, picture.width)];
}
