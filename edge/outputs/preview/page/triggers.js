// The list of triggers, and the form that edits them.

import { change } from "./api.js";
import { byId, element, fill, setText } from "./dom.js";

export function showTriggers({ controls, faces, is_current: isCurrent }) {
  fill(byId("rules"), controls.when, (rules) => rules.map(ruleItem));
  controls.when.forEach(([name], index) => {
    const item = byId("rules").children[index];
    const isOn = isCurrent && faces.some((face) => face.triggers?.includes(name));
    item.classList.toggle("on", isOn);
    setText(item.firstChild, isOn ? "on" : "off");
  });
  fill(byId("ready-made"), controls.ready_made, (rules) =>
    rules.map(([name, rule]) => button(name.replace("_", " "), () => edit(name, rule))),
  );
  fill(byId("values"), controls.values, (values) =>
    Object.entries(values).flatMap(([group, names]) => [element("dt", "", group), element("dd", "note", names.join(", "))]),
  );
}

function ruleItem([name, rule]) {
  return element(
    "li",
    "card rule",
    element("span", "lamp"),
    element("div", "", element("h2", "", name), element("p", "note", rule)),
    button("Edit", () => edit(name, rule)),
    button("Remove", () => change("remove-trigger", { name })),
  );
}

function button(text, onclick) {
  return Object.assign(element("button", "", text), { type: "button", onclick });
}

function edit(name, rule) {
  byId("rule-name").value = name;
  byId("rule-text").value = rule;
  setText(byId("rule-problem"), "");
  byId("rule-form").scrollIntoView({ block: "nearest" });
}

byId("rule-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const trigger = { name: byId("rule-name").value, rule: byId("rule-text").value };
  if (await change("trigger", trigger, (problem) => setText(byId("rule-problem"), problem))) edit("", "");
});
