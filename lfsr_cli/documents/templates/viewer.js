"use strict";
// Each pass draws the scene from one point of the aperture, and the passes are averaged. A point between the cameras
// takes the nearest view and moves its pixels by their depth, so a sparse grid leaves no ghosts.
const PASSES = 64;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const data = JSON.parse($("data").textContent);
const canvas = $("picture");
const eye = [0, 0]; // in views, down and right

async function pixels(url) {
  const image = new Image();
  image.src = url;
  await image.decode();
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context.drawImage(image, 0, 0);
  return context.getImageData(0, 0, image.width, image.height);
}

const toDisparity = (shade) => data.range[0] + (shade / 255) * (data.range[1] - data.range[0]);

function nearestView(down, right) {
  const distances = data.offsets.map(([u, v]) => Math.hypot(u - down, v - right));
  return distances.indexOf(Math.min(...distances));
}

/** Adds the squares (nearly linear light) of columns `from` to `to`, seen from `down`, `right`, to `scene.sums`. */
function addPass(scene, views, from, to, down, right, focus) {
  const { width, height, disparity, sums } = scene;
  const index = nearestView(down, right);
  const { data: source, width: columns, height: rows } = views[index];
  const gapY = down - data.offsets[index][0], gapX = right - data.offsets[index][1];
  const zoomY = rows / height, zoomX = columns / width, nearest = data.range[1];
  const depthAt = (y, x) => disparity[(clamp(y + 0.5, 0, height - 1) | 0) * width + (clamp(x + 0.5, 0, width - 1) | 0)];
  for (let y = 0; y < height; y++) {
    for (let x = from; x < to; x++) {
      // The nearest surface is tried first, since it hides the others.
      let d = depthAt(y + (nearest - focus) * down, x + (nearest - focus) * right);
      d = depthAt(y + (d - focus) * down, x + (d - focus) * right);
      const sy = clamp((y - focus * down + d * gapY + 0.5) * zoomY - 0.5, 0, rows - 1);
      const sx = clamp((x - focus * right + d * gapX + 0.5) * zoomX - 0.5, 0, columns - 1);
      const top = sy | 0, left = sx | 0, partY = sy - top, partX = sx - left;
      const below = partY > 0 ? 4 * columns : 0, beside = partX > 0 ? 4 : 0;
      for (let c = 0, at = 4 * (top * columns + left), out = 4 * (y * width + x); c < 3; c++, at++, out++) {
        const upper = source[at] + partX * (source[at + beside] - source[at]);
        const lower = source[at + below] + partX * (source[at + below + beside] - source[at + below]);
        const value = upper + partY * (lower - upper);
        sums[out] += value * value;
      }
    }
  }
}

function startDrawing(scene) {
  const { width, height, sums } = scene;
  const context = canvas.getContext("2d"), frame = context.createImageData(width, height);
  const focus = toDisparity($("focus").valueAsNumber), aperture = $("aperture").valueAsNumber / 100;
  const wipe = Math.round(($("wipe").valueAsNumber / 100) * width), passes = aperture ? PASSES : 1;
  const radius = aperture * (Math.max(...data.reach) + 0.5);
  let pass = 0;
  function step() {
    const started = performance.now();
    if (!pass) sums.fill(0);
    do {
      const distance = radius * Math.sqrt(pass / passes), angle = pass * GOLDEN_ANGLE;
      const down = eye[0] + distance * Math.sin(angle), right = eye[1] + distance * Math.cos(angle);
      addPass(scene, scene.views, wipe, width, down, right, focus);
      if (scene.before) addPass(scene, scene.before, 0, wipe, down, right, focus);
      else addPass(scene, scene.views, 0, wipe, 0, 0, focus);
    } while (++pass < passes && performance.now() - started < 40);
    for (let i = 0; i < sums.length; i++) frame.data[i] = i % 4 === 3 ? 255 : Math.sqrt(sums[i] / pass);
    context.putImageData(frame, 0, 0);
    if (pass < passes) scene.pending = requestAnimationFrame(step);
    else canvas.ariaBusy = "false";
  }
  cancelAnimationFrame(scene.pending);
  scene.pending = requestAnimationFrame(step);
  canvas.ariaBusy = "true";
  $("compare").hidden = !wipe;
  $("line").style.left = `${$("wipe").value}%`;
}

function listen(scene) {
  const moveEye = (down, right) => {
    [down, right].forEach((value, axis) => (eye[axis] = clamp(value, -data.reach[axis], data.reach[axis])));
    startDrawing(scene);
  };
  let press = null;
  canvas.onpointerdown = (event) => {
    press = { x: event.clientX, y: event.clientY, eye: [...eye], dragged: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!press) return;
    const down = event.clientY - press.y, right = event.clientX - press.x;
    press.dragged ||= Math.hypot(down, right) > 5;
    const viewsPerPixel = (5 * Math.max(...data.reach)) / canvas.clientWidth;
    if (!press.dragged) return;
    $("mark").hidden = true;
    moveEye(press.eye[0] - down * viewsPerPixel, press.eye[1] - right * viewsPerPixel);
  };
  canvas.onpointercancel = () => (press = null);
  canvas.onpointerup = (event) => {
    if (press && !press.dragged) {
      const x = clamp(event.offsetX / canvas.clientWidth, 0, 0.9999), y = clamp(event.offsetY / canvas.clientHeight, 0, 0.9999);
      $("focus").value = scene.shades[Math.floor(y * scene.height) * scene.width + Math.floor(x * scene.width)];
      if (!$("aperture").valueAsNumber) $("aperture").value = 100; // through a pinhole, focusing would show nothing
      Object.assign($("mark").style, { left: `${100 * x}%`, top: `${100 * y}%` });
      $("mark").hidden = false;
      startDrawing(scene);
    }
    press = null;
  };
  onkeydown = (event) => {
    if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    const nearer = { "+": 8, "=": 8, "-": -8 }[event.key];
    if (nearer) $("focus").valueAsNumber += nearer;
    if (event.key === "Home") moveEye(0, 0);
    else if (arrow || nearer) moveEye(eye[0] + (arrow?.[0] ?? 0) / 4, eye[1] + (arrow?.[1] ?? 0) / 4);
    else return;
    event.preventDefault();
  };
  document.forms[0].oninput = () => startDrawing(scene);
}

(async () => {
  const [depth, views, before] = await Promise.all([
    pixels(data.depth),
    Promise.all(data.views.map(pixels)),
    data.before && Promise.all(data.before.map(pixels)),
  ]);
  const { width, height } = depth;
  const shades = Uint8Array.from({ length: width * height }, (_, i) => depth.data[4 * i]);
  const disparity = Float32Array.from(shades, toDisparity);
  const scene = { width, height, views, before, shades, disparity, sums: new Float32Array(4 * width * height) };
  Object.assign(canvas, { width, height });
  $("stage").style.setProperty("--aspect", width / height);
  $("focus").value = shades.toSorted()[shades.length >> 1];
  listen(scene);
  startDrawing(scene);
})();
