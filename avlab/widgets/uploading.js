const PIECE = 4 * 2 ** 20; // bytes in a message; Jupyter drops one of over 10 MiB
const MAX_BYTES = 2e9;

function render({ model, el }) {
  el.classList.add("avlab-uploader");
  el.innerHTML = `<button class="jupyter-button jupyter-widgets widget-button">Upload a clip</button>
    <input type="file" multiple hidden> <progress hidden aria-label="upload"></progress> <span role="status"></span>
    <div class="jp-RenderedHTMLCommon"></div>`;
  const [button, input, progress, status, answer] = el.children;

  // Only the latest request is answered, so a new upload abandons any that is under way.
  let waiting = {};
  model.on("msg:custom", (reply) => reply.id === waiting.id && waiting.resolve(reply.answer));
  let latest;

  async function upload(files) {
    const ask = (request, buffers) =>
      new Promise((resolve) => {
        if (files !== latest) return;
        waiting = { id: Math.random(), resolve };
        model.send({ ...request, id: waiting.id }, undefined, buffers);
      });
    const total = files.reduce((sum, file) => sum + file.size, 0);
    if (total > MAX_BYTES) throw new Error("The limit is 2 GB. Cut the clip to a few seconds of speech.");
    Object.assign(progress, { hidden: false, max: total, value: 0 });
    status.textContent = "Waiting for the kernel. If it was restarted, run this cell again.";
    let refusal = await ask({ step: "start", names: files.map((file) => file.name) });
    for (const [number, file] of files.entries()) {
      for (let start = 0; !refusal && (start === 0 || start < file.size); start += PIECE) {
        status.textContent = `Uploading: ${Math.floor(progress.value / 1e6)} of ${Math.ceil(total / 1e6)} MB`;
        const piece = await file.slice(start, start + PIECE).arrayBuffer();
        refusal = await ask({ step: "piece", file: number }, [piece]);
        progress.value += piece.byteLength;
      }
    }
    progress.removeAttribute("value");
    status.textContent = "Identifying. The first clip also enrols the speakers, which takes longer.";
    return refusal ?? ask({ step: "finish" });
  }

  button.onclick = () => input.click();
  input.onchange = async () => {
    if (!input.files.length) return;
    [latest, waiting] = [[...input.files], {}];
    input.value = answer.innerHTML = ""; // the same file can be chosen again, and the last person's name goes
    try {
      answer.innerHTML = await upload(latest);
      status.textContent = "";
    } catch (error) {
      status.textContent = `The upload failed. ${error.message}`;
    }
    progress.hidden = true;
  };
}

export default { render };
