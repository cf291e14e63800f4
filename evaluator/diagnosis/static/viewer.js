// The frame viewer. viewer.py and pictures.py describe the bytes that it reads.

const FRAMES_PER_SECOND = 30;
const WIDEST = 1280;
const [MISSED, SWITCHED] = ["#ff5449", "#ffd60a"];
const CAUSES = {
  0: "The site could not be reached.",
  404: "It is no longer there. Reload the page.",
  503: "The site is busy.",
};

async function bytesAt(url, gzipped) {
  const response = await fetch(url).catch(() => ({ status: 0 }));
  if (response.redirected) throw new Error("You are signed out. Sign in again in another tab.");
  if (!response.ok) throw new Error(CAUSES[response.status] ?? `The site answered with the error ${response.status}.`);
  const body = gzipped ? response.body.pipeThrough(new DecompressionStream("gzip")) : response.body;
  return new Uint8Array(await new Response(body).arrayBuffer());
}

async function loadMasks(url) {
  const bytes = await bytesAt(url, true);
  const lineEnd = bytes.indexOf(10);
  const sequence = JSON.parse(new TextDecoder().decode(bytes.subarray(0, lineEnd)));
  sequence.byFrame = new Map();
  for (const group of sequence.groups.sort((a, b) => a.isTruth - b.isTruth)) {
    group.frames.forEach((frame, n) => {
      if (!sequence.byFrame.has(frame)) sequence.byFrame.set(frame, []);
      sequence.byFrame.get(frame).push({
        isTruth: group.isTruth,
        name: group.names[group.ids[n]],
        colour: `rgb(${group.colours[group.ids[n]]})`,
        wrong: group.wrong[n],
        box: group.boxes?.[n],
        score: group.scores[group.ids[n]], // an object has that of the track that finds it
        code: bytes.subarray(lineEnd + 1 + group.offsets[n], lineEnd + 1 + group.offsets[n + 1]),
      });
    });
  }
  return sequence;
}

async function loadPictures(url) {
  if (!url) return [];
  const bytes = await bytesAt(url, false);
  const sizes = new DataView(bytes.buffer);
  let start = 4 + 4 * sizes.getUint32(0, true);
  return Array.from({ length: sizes.getUint32(0, true) }, (_, n) =>
    bytes.subarray(start, (start += sizes.getUint32(4 + 4 * n, true))));
}

// The rows at which the mask starts and stops, for each of its columns.
function columnsOf(code, height) {
  const columns = new Map();
  let [last, lastButOne, value, scale, count] = [0, 0, 0, 1, 0];
  for (const byte of code) {
    value += (byte & 127) * scale;
    scale *= 128;
    if (byte & 128) continue;
    const bound = lastButOne + height + (value % 2 ? -(value + 1) / 2 : value / 2);
    if (count++ % 2) {
      for (let x = Math.floor(last / height); x * height < bound; x++) {
        if (!columns.has(x)) columns.set(x, []);
        columns.get(x).push(Math.max(last - x * height, 0), Math.min(bound - x * height, height));
      }
    }
    [lastButOne, last, value, scale] = [last, bound, 0, 1];
  }
  return columns;
}

// As many small rectangles, which a canvas draws much faster than one long path.
function drawOutline(pen, columns, thickness) {
  const half = thickness / 2;
  const side = (x, left = [], right = []) => {
    const rows = [...left, ...right].sort((a, b) => a - b);
    for (let n = 0; n < rows.length; n += 2) {
      if (rows[n + 1] > rows[n]) pen.fillRect(x - half, rows[n], thickness, rows[n + 1] - rows[n]);
    }
  };
  for (const [x, rows] of columns) {
    for (const y of rows) pen.fillRect(x - half, y - half, 1 + thickness, thickness);
    side(x, columns.get(x - 1), rows);
    if (!columns.has(x + 1)) side(x + 1, rows);
  }
}

// Both return the point for the name, or nothing if there is no pixel.
function drawRuns(pen, code, height, thickness, isFilled) {
  const columns = columnsOf(code, height);
  drawOutline(pen, columns, thickness);
  let [middle, longest] = [null, 0];
  pen.globalAlpha = 0.4;
  for (const [x, rows] of columns) {
    for (let n = 0; n < rows.length; n += 2) {
      const length = rows[n + 1] - rows[n];
      if (isFilled) pen.fillRect(x, rows[n], 1, length);
      if (length > longest) [middle, longest] = [[x, rows[n] + length / 2], length];
    }
  }
  return middle;
}

function drawBox(pen, [left, top, right, bottom], thickness, isFilled) {
  Object.assign(pen, { strokeStyle: pen.fillStyle, lineWidth: thickness });
  pen.strokeRect(left, top, right - left, bottom - top);
  pen.globalAlpha = 0.4;
  if (isFilled) pen.fillRect(left, top, right - left, bottom - top);
  return [(left + right) / 2, (top + bottom) / 2];
}

function drawMask(pen, mask, height, pixel) {
  pen.fillStyle = mask.switched ? SWITCHED : mask.isTruth ? (mask.wrong ? MISSED : "#fff") : mask.colour;
  const style = [(mask.switched ? 4 : mask.isTruth && !mask.wrong ? 1 : 2) * pixel, mask.wrong && !mask.isTruth];
  const middle = mask.box ? drawBox(pen, mask.box, ...style) : drawRuns(pen, mask.code, height, ...style);
  Object.assign(pen, { globalAlpha: 1, strokeStyle: "#000", lineWidth: 3 * pixel });
  if (!middle) return;
  const label = [mask.name, middle[0], middle[1] + (mask.isTruth ? -4 : 14) * pixel];
  pen.strokeText(...label);
  pen.fillText(...label);
}

function drawFrame(canvas, sequence, frame, picture, least) {
  const shown = Math.min(Math.max(sequence.width, canvas.clientWidth), WIDEST);
  const zoom = Math.min(shown / sequence.width, WIDEST / sequence.height);
  const [width, height] = [sequence.width, sequence.height].map((side) => Math.ceil(side * zoom));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  const pixel = Math.max(sequence.width / Math.min(canvas.clientWidth, width), sequence.height / canvas.clientHeight);
  pen.setTransform(zoom, 0, 0, zoom, 0, 0);
  pen.clearRect(0, 0, sequence.width + 1, sequence.height + 1);
  if (picture) pen.drawImage(picture, 0, 0, sequence.width, sequence.height);
  const font = `600 ${14 * pixel}px sans-serif`;
  Object.assign(pen, { font, textAlign: "center" });
  const switched = errorsAt(sequence, frame).filter((error) => error.kind === "switch").map((error) => error.truth_id);
  for (const mask of sequence.byFrame.get(frame) ?? []) {
    mask.switched = mask.isTruth && switched.includes(mask.name);
    if (!(mask.score < least)) drawMask(pen, mask, sequence.height, pixel);
    else if (mask.isTruth) drawMask(pen, { ...mask, wrong: true }, sequence.height, pixel);
  }
}

function errorsAt(sequence, frame) {
  return sequence.errors.filter((error) => error.first_frame <= frame && frame <= error.last_frame);
}

function describe(sequence, frame, least) {
  const lost = (sequence.byFrame.get(frame) ?? []).filter((mask) => mask.isTruth && mask.score < least);
  const texts = errorsAt(sequence, frame)
    .filter((error) => !(error.score < least))
    .concat(lost.map((mask) => ({ kind: "miss", truth_id: mask.name })))
    .map(({ kind, truth_id, track_id, previous_track_id }) => ({
      switch: `Object ${truth_id} switches: track ${previous_track_id} lost it, and track ${track_id} took it.`,
      miss: `Object ${truth_id} is missed.`,
      false: `Track ${track_id} is false.`,
    })[kind]);
  return texts.join(" ") || "No error in this frame.";
}

function startViewer(root) {
  const control = (name) => root.querySelector(`[name="${name}"]`);
  const [choice, slider, panes] = [control("sequence"), control("frame"), root.querySelectorAll("figure")];
  const [trouble, least] = [root.querySelector(".trouble"), control("least")]; // only tracks with scores have a least
  const costliest = [...document.querySelectorAll("tr[data-cost]")]
    .sort((a, b) => b.dataset.cost - a.dataset.cost).map((row) => row.querySelector("a").dataset);
  let [sequences, pictures, turn, playing, wantedFrame, rank] = [[], [], 0, null, undefined, -1];

  function complain(text) {
    [trouble.hidden, trouble.firstChild.textContent] = [!text, text];
    for (const name of ["play", "back", "on", "frame"]) control(name).disabled = !sequences.length;
  }

  async function open(frame) {
    const own = ++turn;
    const { masks, pictures: picturesUrl } = choice.selectedOptions[0].dataset;
    [sequences, wantedFrame, control("position").value] = [[], frame, "Loading"];
    for (const pane of panes) {
      pane.querySelector("canvas").getContext("2d").reset();
      pane.querySelector("span").textContent = "";
    }
    const [found, behind] = await Promise.allSettled([
      Promise.all(masks.trim().split(" ").map(loadMasks)),
      loadPictures(picturesUrl),
    ]);
    if (own !== turn) return;
    [sequences, pictures] = [found.value ?? [], behind.value ?? []];
    if (found.reason) {
      control("position").value = "";
      return complain(`Sequence ${choice.value} could not be loaded. ${found.reason.message}`);
    }
    complain(behind.reason ? `The pictures could not be loaded. ${behind.reason.message}` : "");
    slider.min = sequences[0].first;
    slider.max = Math.max(...sequences.map((one) => one.last));
    if (least) {
      const scores = sequences.flatMap((one) => one.groups.flatMap((group) => Object.values(group.scores)));
      least.min = scores.reduce((a, b) => Math.min(a, b), 0);
      least.max = scores.reduce((a, b) => Math.max(a, b), 1);
    }
    await show(frame ?? sequences[0].first);
  }

  async function show(wanted) {
    if (!sequences.length) return;
    slider.value = wanted;
    const [own, frame] = [++turn, (wantedFrame = slider.valueAsNumber)];
    const bytes = pictures[frame - slider.min];
    const picture = bytes && await createImageBitmap(new Blob([bytes])).catch(() => null);
    if (own === turn) {
      sequences.forEach((sequence, n) => {
        drawFrame(panes[n].querySelector("canvas"), sequence, frame, picture, least?.valueAsNumber);
        panes[n].querySelector("span").textContent = describe(sequence, frame, least?.valueAsNumber);
      });
      const name = sequences[0].names?.[frame];
      if (least) control("score").value = least.valueAsNumber.toFixed(2);
      control("position").value = `Frame ${frame} of ${slider.max}${name ? ` (${name})` : ""}`;
    }
    picture?.close();
  }

  // Not for each frame that plays or slides by: browsers limit how often the address may change.
  function keepPlace() {
    const place = new URLSearchParams({ sequence: choice.value, frame: wantedFrame ?? slider.min });
    history.replaceState(null, "", `#${place}`);
  }

  function pause() {
    playing = null;
    control("play").textContent = "Play";
  }

  async function play() {
    if (playing || !sequences.length) return pause();
    const own = (playing = { start: performance.now() });
    const from = slider.value === slider.max ? Number(slider.min) : slider.valueAsNumber;
    control("play").textContent = "Pause";
    while (playing === own) {
      const frame = from + Math.floor((performance.now() - own.start) * FRAMES_PER_SECOND / 1000);
      if (frame !== slider.valueAsNumber) await show(frame);
      if (frame >= slider.max) pause();
      await new Promise(requestAnimationFrame);
    }
    keepPlace();
  }

  function goTo({ sequence, frame }) {
    if (sequence === choice.value && sequences.length) return show(Number(frame));
    choice.value = sequence;
    return open(Number(frame));
  }

  // Past a sequence's last error, on to the next sequence that has one.
  async function jump(direction) {
    const [kind, start] = [control("steps").value, { sequence: choice.value, frame: slider.value }];
    if (kind === "cost") {
      rank = Math.min(Math.max(rank + direction, 0), costliest.length - 1);
      return costliest.length && goTo(costliest[rank]);
    }
    let from = slider.valueAsNumber;
    while (sequences.length) {
      const errors = sequences.flatMap((one) => one.errors).filter((error) => !kind || error.kind === kind);
      const ahead = errors.map((error) => error.first_frame).filter((frame) => direction * (frame - from) > 0);
      if (ahead.length) return show(ahead.reduce((a, b) => (direction * (b - a) < 0 ? b : a)));
      if (!choice.options[choice.selectedIndex + direction]) return goTo(start);
      choice.selectedIndex += direction;
      await open();
      from = -direction * Infinity;
    }
  }

  function placeInTimeline({ target, offsetX, offsetY }) {
    const [rows, [first, end], [left, bottom, width, height]] = JSON.parse(target.dataset.timeline);
    const across = (offsetX / target.clientWidth - left) / width;
    const down = 1 - (1 - offsetY / target.clientHeight - bottom) / height;
    const sequence = rows[Math.floor(down * rows.length)];
    return sequence === undefined ? null : { sequence, frame: Math.floor(first + across * (end - first)) };
  }

  function followAddress() {
    const place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    if (![...choice.options].some((option) => option.value === place.sequence)) return false;
    root.scrollIntoView();
    return goTo({ sequence: place.sequence, frame: Number(place.frame) || 0 });
  }

  const moving = (action) => async (event) => {
    pause();
    await action(event);
    keepPlace();
  };
  const visiting = (find) => moving((event) => {
    const place = find(event);
    event.preventDefault();
    if (place) root.scrollIntoView();
    return place && goTo(place);
  });
  const actions = {
    play,
    back: moving(() => show(slider.valueAsNumber - 1)),
    on: moving(() => show(slider.valueAsNumber + 1)),
    next: moving(() => jump(1)),
    previous: moving(() => jump(-1)),
    retry: moving(() => open(wantedFrame)),
  };
  const keys = { " ": "play", arrowleft: "back", arrowright: "on", n: "next", p: "previous" };
  for (const [name, action] of Object.entries(actions)) control(name).addEventListener("click", action);
  choice.addEventListener("change", moving(() => open()));
  slider.addEventListener("input", () => (pause(), show(slider.value)));
  slider.addEventListener("change", keepPlace);
  least?.addEventListener("input", () => show(slider.value));
  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const isLetter = key === "n" || key === "p"; // the others scroll, unless the viewer has the focus
    if (!keys[key] || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("select")) return;
    if (!isLetter && (!root.contains(event.target) || event.target === least)) return;
    if (key === " " && event.target.closest("button")) return;
    event.preventDefault();
    root.focus();
    actions[keys[key]]();
  });
  for (const link of document.querySelectorAll("a[data-frame]")) link.addEventListener("click", visiting(() => link.dataset));
  for (const image of document.querySelectorAll("[data-timeline]")) image.addEventListener("click", visiting(placeInTimeline));
  addEventListener("hashchange", followAddress);
  if (!followAddress()) open();
}

function startFilters(section) {
  const counts = Object.entries(JSON.parse(section.dataset.counts)); // by "kind sequence"
  section.addEventListener("change", () => {
    const [kind, sequence] = [...section.querySelectorAll("select")].map((one) => one.value);
    const fits = (ownKind, ownSequence) => (!kind || kind === ownKind) && (!sequence || sequence === ownSequence);
    let shown = 0;
    for (const row of section.querySelectorAll("tr[data-kind]")) {
      row.hidden = !fits(row.dataset.kind, row.dataset.in) || shown >= section.dataset.most;
      shown += !row.hidden;
    }
    const total = counts.reduce((sum, [key, count]) => sum + count * fits(...key.split(/ (.*)/s)), 0);
    section.querySelector("[role=status]").textContent = `${shown} of ${total} errors`;
  });
}

document.querySelectorAll("#viewer").forEach(startViewer);
document.querySelectorAll("section.errors").forEach(startFilters);
