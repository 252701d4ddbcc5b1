// Blurs what is out of focus, as rendering/lens.py does, which explains how. Buffers hold light times cover, and cover.
const { growth, reducedFrom, smallLight, lostLight } = data.lens;
const lightOfShade = Float32Array.from(data.lens.lightOfShade);
const ROOT_STEPS = 2047 / Math.sqrt(lightOfShade[255]);
const shadeOfRoot = Uint8Array.from({ length: 2048 }, (_, step) => {
  const light = (step / ROOT_STEPS) ** 2;
  return lightOfShade.findIndex((level, shade) => shade === 255 || light < (level + lightOfShade[shade + 1]) / 2);
});
const sliceOf = (disc) => (Math.sign(disc) * Math.log1p(growth * Math.abs(disc))) / Math.log1p(growth);
const radiusOf = (slice) => Math.expm1(Math.abs(slice) * Math.log1p(growth)) / growth;
const halvingsOf = (slice) => reducedFrom.filter((radius) => radius < radiusOf(slice)).length;

/** Gives ImageData. It yields between its steps, so that the page can answer the user. */
function* throughLens(layers, focus, radius) {
  const { width, height, front } = layers, picture = new ImageData(width, height);
  if (!radius) {
    for (let i = 0; i < picture.data.length; i++) picture.data[i] = i % 4 === 3 ? 255 : front.colour[i];
    return picture;
  }
  const surfaces = surfacesOf(layers, focus, radius * layers.scale);
  const total = new Float32Array(4 * width * height);
  let group = null;
  for (let slice = Math.ceil(surfaces[0].nearest); slice >= Math.floor(surfaces[1].farthest); slice--) {
    yield;
    const halvings = halvingsOf(slice);
    if (group?.halvings !== halvings) {
      if (group) fillFromReduced(total, width, height, group);
      group = { halvings, width: ((width - 1) >> halvings) + 1, height: ((height - 1) >> halvings) + 1 };
      for (const name of ["sum", "points", "changes"]) group[name] = new Float32Array(4 * group.width * group.height);
      group.covered = leastCover(total, width, height, group);
      group.covered.forEach((cover, i) => (group.sum[4 * i + 3] = cover));
    }
    for (const surface of surfaces) gather(group, surface, slice, layers);
    spreadAndFill(group, radiusOf(slice) / 2 ** halvings);
  }
  fillFromReduced(total, width, height, group);
  for (let i = 0; i < total.length; i += 4) {
    const gain = ROOT_STEPS ** 2 / Math.max(total[i + 3], 1e-6);
    for (let c = 0; c < 3; c++) picture.data[i + c] = shadeOfRoot[Math.min(2047, Math.round(Math.sqrt(Math.max(0, gain * total[i + c]))))];
    picture.data[i + 3] = 255;
  }
  return picture;
}

/** Gives each layer the slices that its pixels lie in, and how much they count. */
function surfacesOf({ front, back, width, height }, focus, pixelsPerDisparity) {
  const [near, far] = [front, back].map(({ colour, disparity }) => {
    const surface = { colour, discs: new Float32Array(disparity.length), slices: new Float32Array(disparity.length), nearest: -Infinity, farthest: Infinity };
    for (let i = 0; i < disparity.length; i++) {
      const slice = (surface.slices[i] = sliceOf((surface.discs[i] = pixelsPerDisparity * (disparity[i] - focus))));
      surface.nearest = Math.max(surface.nearest, slice);
      surface.farthest = Math.min(surface.farthest, slice);
    }
    return surface;
  });
  far.farthest = Math.min(far.farthest, near.farthest);
  // What is hidden shows only through the blurred rim of what hides it.
  far.shares = near.slices.map((slice, i) => clamp((slice - far.slices[i] - 1) / 2, 0, 1));
  const fromEdge = distancesToJumps(near.slices, width, height);
  for (let i = 0; i < fromEdge.length; i++) {
    const rim = Math.abs(near.discs[i]);
    if (fromEdge[i] >= rim + Math.min(Math.abs(far.discs[i]), 2 * rim)) far.shares[i] = 0;
  }
  return [near, far];
}

function distancesToJumps(slices, width, height) {
  const isJump = (slice, i) => ((i + 1) % width && Math.abs(slice - slices[i + 1]) > 1) || Math.abs(slice - slices[i + width]) > 1;
  const distances = slices.map((slice, i) => (isJump(slice, i) ? 0 : width + height)), last = distances.length - 1;
  for (let i = 0; i <= last; i++) {
    distances[i] = Math.min(distances[i], i % width ? distances[i - 1] + 1 : Infinity, i >= width ? distances[i - width] + 1 : Infinity);
  }
  for (let i = last; i >= 0; i--) {
    distances[i] = Math.min(distances[i], (i + 1) % width ? distances[i + 1] + 1 : Infinity, i + width <= last ? distances[i + width] + 1 : Infinity);
  }
  return distances;
}

/** Adds a surface's part in one slice to the group's `points`. */
function gather({ points, halvings, width: across }, { colour, discs, slices, shares }, slice, { width, height, scale }) {
  const area = 4 ** -halvings;
  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0; x < width; x++, i++) {
      let cover = 1 - Math.abs(slices[i] - slice);
      if (cover <= 0) continue;
      cover *= shares ? area * shares[i] : area;
      const glow = colour[4 * i + 3] && (colour[4 * i + 3] / 255) * Math.min(1, (discs[i] / (smallLight * scale)) ** 2);
      const at = 4 * ((y >> halvings) * across + (x >> halvings)), gain = cover * (1 + lostLight * glow);
      for (let c = 0; c < 3; c++) points[at + c] += gain * lightOfShade[colour[4 * i + c]];
      points[at + 3] += cover;
    }
  }
}

/** Spreads the `points` over discs, each row of which is noted only where it starts and where it ends. */
function spreadAndFill({ points, changes, sum, width, height }, radius) {
  const reach = Math.round(radius);
  const halves = Int32Array.from({ length: 2 * reach + 1 }, (_, row) => Math.sqrt(Math.max(0, (radius + 0.4) ** 2 - (row - reach) ** 2)));
  const share = 1 / halves.reduce((area, half) => area + 2 * half + 1, 0);
  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0; x < width; x++, i += 4) {
      if (!points[i + 3]) continue;
      for (let row = Math.max(0, y - reach); row <= Math.min(height - 1, y + reach); row++) {
        const half = halves[row - y + reach], start = 4 * (row * width + Math.max(0, x - half));
        for (let c = 0; c < 4; c++) changes[start + c] += points[i + c];
        if (x + half + 1 < width) for (let c = 0; c < 4; c++) changes[4 * (row * width + x + half + 1) + c] -= points[i + c];
      }
    }
  }
  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0, red = 0, green = 0, blue = 0, cover = 0; x < width; x++, i += 4) {
      red += share * changes[i], green += share * changes[i + 1], blue += share * changes[i + 2], cover += share * changes[i + 3];
      fill(sum, i, red, green, blue, cover);
    }
  }
  points.fill(0);
  changes.fill(0);
}

/** Gives each of a group's coarse pixels the least cover in `total` within it and around it. */
function leastCover(total, width, height, { halvings, width: across, height: down }) {
  const least = new Float32Array(across * down).fill(1), reach = (1 << halvings) >> 1;
  for (let y = 0, i = 3; y < height; y++) {
    const above = across * (Math.max(0, y - reach) >> halvings), below = across * (Math.min(height - 1, y + reach) >> halvings);
    for (let x = 0; x < width; x++, i += 4) {
      const left = Math.max(0, x - reach) >> halvings, right = Math.min(width - 1, x + reach) >> halvings, cover = total[i];
      if (cover < least[above + left]) least[above + left] = cover;
      if (cover < least[above + right]) least[above + right] = cover;
      if (cover < least[below + left]) least[below + left] = cover;
      if (cover < least[below + right]) least[below + right] = cover;
    }
  }
  return least;
}

function fillFromReduced(total, width, height, { sum, covered, halvings, width: across, height: down }) {
  covered.forEach((cover, i) => (sum[4 * i + 3] -= cover));
  const step = 2 ** -halvings, value = new Float32Array(4);
  for (let y = 0, i = 0; y < height; y++) {
    const fromY = clamp((y + 0.5) * step - 0.5, 0, down - 1), partY = fromY % 1, below = partY ? 4 * across : 0;
    for (let x = 0; x < width; x++, i += 4) {
      const fromX = clamp((x + 0.5) * step - 0.5, 0, across - 1), partX = fromX - (fromX | 0), beside = partX ? 4 : 0;
      for (let c = 0, at = 4 * ((fromY | 0) * across + (fromX | 0)); c < 4; c++, at++) {
        const upper = sum[at] + partX * (sum[at + beside] - sum[at]);
        value[c] = upper + partY * (sum[at + below] + partX * (sum[at + below + beside] - sum[at + below]) - upper);
      }
      fill(total, i, value[0], value[1], value[2], value[3]);
    }
  }
}

/** Adds as much of a farther slice as the nearer ones have left room for. */
function fill(sum, i, red, green, blue, cover) {
  if (cover < 1e-4) return;
  const taken = clamp((1 - sum[i + 3]) / cover, 0, 1);
  sum[i] += taken * red, sum[i + 1] += taken * green, sum[i + 2] += taken * blue, sum[i + 3] += taken * cover;
}
