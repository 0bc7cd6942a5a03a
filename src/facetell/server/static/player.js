// Turn a report's still frame into a player: the video itself, or the server's frames where it will not play.

const HOLD = 0.6; // Seconds for which a box stays before a face's first look and after its last.
const GAP = 3.2; // Across a longer gap between two looks, the face was not seen.

function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

function boxAt(samples, time, hold) {
  const before = samples.findLast((sample) => sample.time <= time);
  const after = samples.find((sample) => sample.time > time);
  if (before && after && after.time - before.time <= GAP) {
    const share = (time - before.time) / (after.time - before.time);
    return before.box.map((value, index) => value + share * (after.box[index] - value));
  }
  return [before, after].find((sample) => sample && Math.abs(sample.time - time) <= hold)?.box;
}

function drawBoxes(stage, result, time, hold) {
  stage.querySelectorAll(".box").forEach((box) => box.remove());
  for (const face of result.faces) {
    const place = boxAt(face.samples, time, hold);
    if (!place) continue;
    const box = document.createElement("div");
    // A face that is flagged for part of the video is red only then.
    const outside = face.segments.length && !face.segments.some(({ start, end }) => start <= time && time <= end);
    box.className = `box ${outside ? "unflagged" : face.verdict}`;
    ["left", "top", "width", "height"].forEach((side, index) => {
      box.style[side] = `${(100 * place[index]) / (index % 2 ? result.height : result.width)}%`;
    });
    box.appendChild(document.createElement("b")).textContent = face.id;
    stage.append(box);
  }
}

export function addPlayer(card, file, result, frames, signal) {
  const [stage, still, caption] = [".stage", ".stage img", ".picture figcaption"].map((s) => card.querySelector(s));
  const controls = document.getElementById("controls").content.firstElementChild.cloneNode(true);
  const [button, slider, readout] = controls.children;
  const video = Object.assign(document.createElement("video"), { playsInline: true, preload: "auto", hidden: true });
  let now = Number(stage.dataset.time);
  let native = false;
  let playing = false;

  function draw() {
    let shown = now;
    if (!native) {
      const frame = frames.reduce((a, b) => (Math.abs(b.time - now) < Math.abs(a.time - now) ? b : a));
      if (still.src !== frame.image) still.src = frame.image;
      shown = frame.time;
    }
    drawBoxes(stage, result, shown, native ? HOLD : 0);
    slider.value = now;
    slider.setAttribute("aria-valuetext", clock(now));
    readout.textContent = `${clock(now)} / ${clock(result.duration)}`;
    button.textContent = playing ? "Pause" : "Play";
    card.style.setProperty("--now", `${(100 * now) / result.duration}%`);
  }

  function seek(time) {
    now = Math.min(Math.max(time, 0), result.duration);
    if (native) video.currentTime = now;
    draw();
  }

  let request;
  function tick(before) {
    request = requestAnimationFrame((stamp) => {
      now = Math.min(native ? video.currentTime : now + (stamp - (before ?? stamp)) / 1000, result.duration);
      if (now >= result.duration || (native && video.ended)) return play(false);
      draw();
      tick(stamp);
    });
  }

  function play(wanted) {
    if (wanted && (now >= result.duration || (native && video.ended))) seek(0);
    playing = wanted;
    cancelAnimationFrame(request);
    if (native && playing) video.play().catch(() => {}); // A pause may overtake it. Real faults fire `error`.
    else video.pause();
    if (playing) tick();
    draw();
  }

  function useVideo(works) {
    native = works;
    video.hidden = !works;
    still.hidden = works;
    caption.hidden = works;
    caption.textContent = "This browser cannot play the video, so these are frames from it.";
    seek(now);
    play(playing);
  }

  // A browser may play only the sound, or turn the picture another way than the boxes assume.
  video.addEventListener("loadeddata", () =>
    useVideo(Math.abs(Math.log(video.videoWidth / video.videoHeight / (result.width / result.height))) < 0.05),
  );
  video.addEventListener("error", () => useVideo(false));
  video.src = URL.createObjectURL(file);
  signal.addEventListener("abort", () => {
    play(false);
    URL.revokeObjectURL(video.src);
  });

  slider.max = result.duration;
  slider.addEventListener("input", () => seek(Number(slider.value)));
  button.addEventListener("click", () => play(!playing));
  for (const plot of card.querySelectorAll(".plot")) {
    plot.addEventListener("click", (event) => {
      const { left, width } = plot.getBoundingClientRect();
      seek(((event.clientX - left) / width) * result.duration);
    });
  }
  for (const view of card.querySelectorAll(".view")) {
    const time = Number(view.dataset.time);
    Object.assign(view, { tabIndex: 0, role: "button", ariaLabel: `Go to ${clock(time)}` });
    view.addEventListener("click", () => seek(time));
    view.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      seek(time);
    });
  }
  caption.hidden = true;
  still.after(video);
  stage.after(controls);
  card.classList.add("seekable");
  draw();
}
