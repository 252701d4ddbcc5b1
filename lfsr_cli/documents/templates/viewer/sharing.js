// Takes the composed picture out of the page: as a file, or as the command that makes it at full size.
function command() {
  const { eye, focus, aperture } = state, short = (number) => Number(number.toFixed(3));
  const viewpoint = eye.right || eye.down ? ` --viewpoint=${short(eye.right)},${short(eye.down)}` : "";
  return `${data.command} --disparity=${short(focus)} --aperture=${short(aperture)}${viewpoint} -o ${data.output}`;
}

async function save() {
  $("save").disabled = true;
  try {
    const { picture } = await inTurns(photograph("front", { x: 0, y: 0, ...size }, 1, { ...state }));
    const file = await new Promise((resolve) => picture.toBlob(resolve, "image/jpeg", 0.95));
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: data.download });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } finally {
    $("save").disabled = false;
  }
}

function listenToSharing() {
  $("save").onclick = save;
  $("show-command").onclick = () => {
    $("command").textContent = command();
    $("copy").textContent = "Copy";
    $("command-dialog").showModal();
  };
  $("copy").onclick = async () => {
    getSelection().selectAllChildren($("command")); // Where the clipboard is closed to the page, the user can go on.
    await navigator.clipboard?.writeText(command());
    if (navigator.clipboard) $("copy").textContent = "Copied";
  };
}
