"use strict";

const REFRESH_MS = 70;
const HISTORY_MS = 30000;
const STALE_S = 2;
const MAX_FACES = 4;
const ROW_PX = 28;
const COLOURS = ["#ef6461", "#c792ea", "#a3be4c", "#f78c4c", "#ffd23f", "#8d99ae", "#5aa9e6", "#4dd9c0"];

const byId = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
let spans = [];
let counted = null;

function colour(face, label) {
  return COLOURS[Object.keys(face.scores).indexOf(label) % COLOURS.length] ?? "#4a5260";
}

// Labels and names come from users' files, so they are only ever set as text.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function scoreBars(face) {
  const rows = Object.entries(face.scores).map(([label, score]) => {
    const bar = element("div", "bar");
    Object.assign(bar.style, { width: percent(score), background: colour(face, label) });
    return element("div", "score", element("span", "", label), bar, element("span", "", percent(score)));
  });
  return element("div", "", element("h2", "", `Face ${face.id}: ${face.label ?? "no label"}`), ...rows);
}

function extendSpans(faces, now) {
  spans = spans.filter((span) => now - span.end < HISTORY_MS);
  for (const face of faces) {
    const last = spans.findLast((span) => span.id === face.id && now - span.end < 1000);
    if (last) last.end = now;
    if (!last || last.label !== face.label) {
      spans.push({ id: face.id, label: face.label, colour: colour(face, face.label), start: now, end: now });
    }
  }
}

function drawTimeline(now) {
  const canvas = byId("timeline");
  const ids = [...new Set(spans.map((span) => span.id))].slice(-2 * MAX_FACES);
  const width = canvas.clientWidth;
  canvas.width = width * devicePixelRatio;
  canvas.height = Math.max(ids.length, 1) * ROW_PX * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  const margin = 12 + Math.max(0, ...ids.map((id) => pen.measureText(id).width));
  const place = (time) => margin + (width - margin) * Math.max(1 - (now - time) / HISTORY_MS, 0);
  ids.forEach((id, row) => {
    pen.fillStyle = "#e8eaed";
    pen.fillText(id, 6, row * ROW_PX + 18);
    for (const span of spans.filter((other) => other.id === id)) {
      const [left, length] = [place(span.start), place(span.end) - place(span.start)];
      pen.fillStyle = span.colour;
      pen.fillRect(left, row * ROW_PX + 3, length + 1, ROW_PX - 6);
      pen.fillStyle = "#14171c";
      if (span.label && pen.measureText(span.label).width + 6 < length) {
        pen.fillText(span.label, left + 3, row * ROW_PX + 18);
      }
    }
  });
}

function setStatus(text) {
  byId("status").textContent = text;
  document.body.classList.toggle("live", text === "live");
}

function show(state, now) {
  if (!state.jpeg || state.age_s > STALE_S) return setStatus("waiting for frames");
  setStatus("live");
  byId("source").textContent = state.source;
  byId("picture").src = `data:image/jpeg;base64,${state.jpeg}`;
  byId("latency").textContent = `${state.latency_ms.toFixed(1)} ms`;
  byId("dropped").textContent = state.dropped;
  if (!counted || state.count < counted.count) counted = { count: state.count, now };
  if (now - counted.now > 2000) {
    byId("rate").textContent = `${Math.round((1000 * (state.count - counted.count)) / (now - counted.now))} fps`;
    counted = { count: state.count, now };
  }
  const cards = state.faces.slice(0, MAX_FACES).map(scoreBars);
  byId("faces").replaceChildren(...(cards.length ? cards : [element("h2", "", "No face in view")]));
  extendSpans(state.faces, now);
  drawTimeline(now);
}

async function refresh() {
  let pause = REFRESH_MS;
  // A hidden tab asks for nothing, and so costs the device nothing.
  if (!document.hidden) {
    try {
      const answer = await fetch(`state${location.search}`, { signal: AbortSignal.timeout(5000) });
      if (answer.status === 401) return setStatus("the token has changed");
      show(await answer.json(), performance.now());
    } catch {
      setStatus("not connected");
      pause = 1000;
    }
  }
  setTimeout(refresh, pause);
}

refresh();
