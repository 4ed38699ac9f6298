// Asks the device for its state again and again, and shows it.

import { askForToken, change, request, stopAskingForToken, WrongToken } from "./api.js";
import { showDevice } from "./device.js";
import { byId, setText } from "./dom.js";
import { showEnrolment } from "./enrol.js";
import { showFaces } from "./faces.js";
import { drawPicture } from "./picture.js";
import { showTimeline } from "./timeline.js";
import { showTriggers } from "./triggers.js";

const REFRESH_MS = 70;
const IDLE_REFRESH_MS = 250;
const RETRY_MS = 1000;
const TIMELINE_MS = 250;
const OVERDUE_MS = 3000;
// Each status but "live" fades the numbers, and puts its message on the picture.
const MESSAGES = {
  live: "",
  starting: "Waiting for the first frame…",
  stalled: "No frames are coming.",
  paused: "Paused. No frames are read.",
  "slow link": "Waiting for the device…",
  "not connected": "The run has ended, or the device is out of reach.",
  locked: "",
};

let controls = { rotate: 0, flip: false, paused: false };
let timelineDue = 0;

function setStatus(status) {
  setText(byId("status"), status);
  setText(byId("message"), MESSAGES[status]);
  document.body.classList.toggle("live", status === "live");
  // The health stays current while the device answers, whether or not frames come.
  byId("health-card").classList.toggle("fades", !["starting", "stalled", "paused"].includes(status));
}

async function show(state) {
  const image = await drawPicture(state);
  controls = state.controls;
  const { status, latency_ms: latency, fps } = state.health;
  setStatus(state.is_current ? "live" : status);
  if (state.source !== undefined) setText(byId("source"), state.source);
  setText(byId("latency"), latency ? `${latency.p50.toFixed(1)} ms` : "–");
  setText(byId("rate"), fps ? `${fps < 10 ? fps : Math.round(fps)} fps` : "–");
  setText(byId("pause"), controls.paused ? "Resume" : "Pause");
  byId("flip").setAttribute("aria-pressed", controls.flip);
  showFaces(state, image);
  showTriggers(state);
  showEnrolment(controls);
  showDevice(state);
  if (performance.now() >= timelineDue) {
    timelineDue = performance.now() + TIMELINE_MS;
    showTimeline(state);
  }
}

// Resolves to the time to wait before asking again.
async function refresh() {
  const overdue = setTimeout(() => document.body.matches(".live") && setStatus("slow link"), OVERDUE_MS);
  let state;
  try {
    state = await request("state");
  } catch (error) {
    setStatus(error instanceof WrongToken ? "locked" : "not connected");
    if (error instanceof WrongToken) askForToken("view");
    return RETRY_MS;
  } finally {
    clearTimeout(overdue);
  }
  stopAskingForToken(state.may_change);
  await show(state);
  return state.health.status === "ok" ? REFRESH_MS : IDLE_REFRESH_MS;
}

async function poll() {
  let waitMs = IDLE_REFRESH_MS;
  try {
    // A hidden tab asks for nothing, and so costs the device nothing.
    if (document.hidden) document.body.classList.remove("live");
    else waitMs = await refresh();
  } finally {
    setTimeout(poll, waitMs);
  }
}

const tabs = document.querySelectorAll("[role=tab]");
for (const tab of tabs) {
  tab.addEventListener("click", () => {
    document.body.dataset.tab = tab.dataset.tab;
    for (const other of tabs) {
      other.setAttribute("aria-selected", other === tab);
      byId(other.dataset.tab).hidden = other !== tab;
    }
  });
}

function turn(rotate, flip) {
  // A second tap may come before the next state does.
  controls = { ...controls, rotate, flip };
  change("view", { rotate, flip });
}

// The picture is mirrored after it is rotated, so a mirrored one must be rotated the other way.
byId("rotate").addEventListener("click", () => turn((controls.rotate + (controls.flip ? 270 : 90)) % 360, controls.flip));
byId("flip").addEventListener("click", () => turn(controls.rotate, !controls.flip));
byId("pause").addEventListener("click", () => change("pause", { paused: !controls.paused }));
poll();
