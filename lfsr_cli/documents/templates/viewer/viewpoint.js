// Moves the viewpoint, as rendering/layers.py does. Points at the focus keep their place.
function seenFrom(layers, eye, focus) {
  if (!eye.right && !eye.down) return layers;
  const { width, height, scale } = layers;
  const stepX = scale * eye.right, stepY = scale * eye.down;
  const nearest = nearestSurfaces(layers, stepX, stepY, focus);
  const [front, back] = [0, 1].map(() => ({
    colour: new Uint8ClampedArray(4 * width * height),
    disparity: new Float32Array(width * height),
  }));

  function take(target, i, source, x, y, disparity) {
    const fromX = clamp(x + stepX * (disparity - focus), 0, width - 1), fromY = clamp(y + stepY * (disparity - focus), 0, height - 1);
    const left = fromX | 0, top = fromY | 0, partX = fromX - left, partY = fromY - top;
    const beside = partX > 0 ? 4 : 0, below = partY > 0 ? 4 * width : 0, colour = source.colour;
    for (let c = 0, at = 4 * (top * width + left); c < 4; c++, at++) {
      const upper = colour[at] + partX * (colour[at + beside] - colour[at]);
      const lower = colour[at + below] + partX * (colour[at + below + beside] - colour[at + below]);
      target.colour[4 * i + c] = upper + partY * (lower - upper);
    }
    target.disparity[i] = disparity;
  }

  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0; x < width; x++, i++) {
      const own = layers.back.disparity[i];
      const roughX = clamp(Math.round(x + stepX * (own - focus)), 0, width - 1);
      const roughY = clamp(Math.round(y + stepY * (own - focus)), 0, height - 1);
      const behind = Math.min(own, layers.back.disparity[roughY * width + roughX]);
      take(back, i, layers.back, x, y, behind);
      if (nearest[i] === -Infinity) take(front, i, layers.back, x, y, behind);
      else take(front, i, layers.front, x, y, nearest[i]);
    }
  }
  return { ...layers, front, back };
}

/** Sends each point to the four pixels around its new place, where the nearest hides the others. */
function nearestSurfaces({ front, width, height }, stepX, stepY, focus) {
  const nearest = new Float32Array(width * height).fill(-Infinity);
  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0; x < width; x++, i++) {
      const disparity = front.disparity[i], toX = x - stepX * (disparity - focus), toY = y - stepY * (disparity - focus);
      for (let row = Math.max(0, Math.floor(toY)); row <= Math.min(height - 1, Math.ceil(toY)); row++) {
        for (let column = Math.max(0, Math.floor(toX)); column <= Math.min(width - 1, Math.ceil(toX)); column++) {
          if (disparity > nearest[row * width + column]) nearest[row * width + column] = disparity;
        }
      }
    }
  }
  return nearest;
}
