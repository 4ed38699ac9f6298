// Requests to the device, and the token that they carry.

import { byId, setText } from "./dom.js";

const TIMEOUT_MS = 20000;
const TOAST_MS = 6000;

// All that follows "token=" is taken, since a token that was pasted in may hold & or #.
let token = location.href.match(/[?&]token=(.*)/)?.[1] ?? "";
let toastTimer;

export class WrongToken extends Error {}

export async function request(path, body) {
  const answer = await fetch(path, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const content = await answer.json();
  if (answer.status === 401) throw new WrongToken();
  if (!answer.ok) throw new Error(content.error);
  return content;
}

// Resolves to whether the device made the change.
export async function change(command, body = {}, showProblem = toast) {
  try {
    await request(`control/${command}`, body);
    return true;
  } catch (error) {
    if (error instanceof WrongToken) askForToken("change");
    else showProblem(error.name === "Error" ? sentence(error.message) : "The device did not answer.");
    return false;
  }
}

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}${text.endsWith("?") ? "" : "."}`;

// `purpose` is "view" or "change".
export function askForToken(purpose) {
  const form = byId("token-form");
  const need = purpose === "view" ? "This page needs its token" : "A change needs the token";
  setText(byId("token-reason"), token ? "The device does not accept this token. Enter its token" : need);
  byId("token-close").hidden = purpose === "view";
  form.dataset.purpose = purpose;
  form.hidden = false;
}

export function stopAskingForToken(mayChange) {
  const form = byId("token-form");
  if (mayChange || form.dataset.purpose === "view") form.hidden = true;
}

function toast(text) {
  setText(byId("toast"), text);
  byId("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), TOAST_MS);
}

byId("token-form").addEventListener("submit", (event) => {
  event.preventDefault();
  token = encodeURIComponent(byId("token").value);
  history.replaceState(null, "", `?token=${token}`);
  byId("token").value = "";
});
byId("token-close").addEventListener("click", () => (byId("token-form").hidden = true));
// A browser does not reload the page when only the part after a # is corrected.
addEventListener("hashchange", () => location.reload());
