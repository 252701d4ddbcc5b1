// Until the pictures are decoded, and without scripts, the page shows the central one as it is.
Promise.all(Array.from(document.images, (image) => image.decode())).then(() => {
  Object.assign(size, { width: $("front").naturalWidth, height: $("front").naturalHeight });
  canvas.hidden = document.querySelector("aside form").hidden = false;
  $("front").hidden = true;
  listenToGestures();
  listenToControls();
  listenToSharing();
  if ($("compare")) listenToWipe();
  openTo(state.aperture);
});
