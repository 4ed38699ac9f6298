// Enrolling an expression: the countdown, the verdict, and the switch to the new model.

import { change, sentence } from "./api.js";
import { byId, setText } from "./dom.js";

export function showEnrolment({ enrolment, enrolled }) {
  const step = enrolment?.step;
  showCountdown(enrolment);
  byId("enrol-form").hidden = Boolean(step) && step !== "failed";
  const card = byId("verdict");
  card.hidden = !step;
  if (step) {
    const { mood, title, detail } = verdict(enrolment);
    card.className = `card ${mood}`;
    setText(card.querySelector("h2"), title);
    setText(card.querySelector("p"), detail);
    byId("use-enrolled").hidden = step !== "done";
    setText(byId("cancel-enrolment"), { done: "Discard", failed: "Close" }[step] ?? "Cancel");
  }
  byId("enrolled").hidden = !enrolled.length;
  setText(byId("enrolled").querySelector("p"), `The default model, with your ${enrolled.join(", ")}.`);
}

function showCountdown(enrolment) {
  const banner = byId("countdown");
  banner.hidden = !["countdown", "recording"].includes(enrolment?.step);
  if (banner.hidden) return;
  const task = enrolment.label === "neutral" ? "Relax your face" : `Show “${enrolment.label}”`;
  banner.className = enrolment.step;
  setText(banner.firstChild, enrolment.seconds_left);
  setText(banner.lastChild, enrolment.step === "recording" ? "Recording. Hold it." : task);
}

function verdict({ step, label, doubts, problem }) {
  if (step === "failed") return { mood: "doubtful", title: "Nothing was enrolled", detail: sentence(problem) };
  if (step !== "done") {
    const subject = label === "neutral" ? "your resting face" : `“${label}”`;
    return { mood: "", title: `Enrolling ${subject}…`, detail: "Follow the prompt on the picture." };
  }
  if (doubts.length) {
    const detail = doubts.map((doubt) => sentence(`the model ${doubt}`)).join("\n");
    return { mood: "doubtful", title: "Some expressions look alike", detail };
  }
  return { mood: "good", title: `“${label}” can be told apart`, detail: "It is unlike your other enrolled expressions." };
}

byId("enrol-form").addEventListener("submit", (event) => {
  event.preventDefault();
  // This closes a phone's keyboard, which would hide the picture.
  document.activeElement.blur();
  change("enrol", { label: byId("enrol-label").value });
});
byId("use-enrolled").addEventListener("click", () => change("use-enrolled"));
byId("cancel-enrolment").addEventListener("click", () => change("cancel-enrolment"));
byId("forget-enrolled").addEventListener("click", () => {
  if (confirm("Delete all expressions that were enrolled here?")) change("forget-enrolled");
});
