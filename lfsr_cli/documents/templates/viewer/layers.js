// Cuts the scene's two layers out of the page's pictures. A layer has RGBA bytes, whose fourth says how much the pixel
// looks like a clipped light, and a disparity.
const recentCuts = new Map();

function newCanvas(width, height) {
  return Object.assign(document.createElement("canvas"), { width, height });
}

function pixelsOf(id, part, width, height, isSmooth) {
  const image = $(id), context = newCanvas(width, height).getContext("2d", { willReadFrequently: true });
  const across = image.naturalWidth / size.width, down = image.naturalHeight / size.height;
  Object.assign(context, { imageSmoothingEnabled: isSmooth, imageSmoothingQuality: "high" });
  context.drawImage(image, part.x * across, part.y * down, part.width * across, part.height * down, 0, 0, width, height);
  return context.getImageData(0, 0, width, height).data;
}

/** Gives the layers for a `part` of the picture with the id `source`, at a share `resolution` of its pixels each way. */
function cutLayers(source, part, resolution) {
  const width = Math.max(1, Math.round(part.width * resolution)), height = Math.max(1, Math.round(part.height * resolution));
  const key = JSON.stringify([source, part, width]);
  if (!recentCuts.has(key)) {
    const planes = pixelsOf("planes", part, width, height, false);
    const [low, high] = data.range;
    const [front, back] = [source, "back"].map((id, plane) => {
      const colour = pixelsOf(id, part, width, height, true), disparity = new Float32Array(width * height);
      for (let i = 0; i < disparity.length; i++) {
        disparity[i] = low + (planes[4 * i + plane] / 255) * (high - low);
        colour[4 * i + 3] = plane ? 0 : planes[4 * i + 2];
      }
      return { colour, disparity };
    });
    if (recentCuts.size >= 4) recentCuts.delete(recentCuts.keys().next().value);
    recentCuts.set(key, { front, back, width, height, scale: (data.scale * width) / part.width });
  }
  return recentCuts.get(key);
}
