// Labels and names come from users, so they are only ever set as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function styled(node, style) {
  Object.assign(node.style, style);
  return node;
}

// Leaving equal text alone keeps a selection, and keeps a screen reader from repeating it.
export function setText(node, text) {
  if (node.textContent !== String(text)) node.textContent = text;
}

const shownData = new WeakMap();

// Rebuild a node's children only when their data has changed, so that a tap on one is not lost.
export function fill(node, data, build) {
  const signature = JSON.stringify(data);
  if (shownData.get(node) === signature) return;
  shownData.set(node, signature);
  node.replaceChildren(...build(data));
}

// Steps of the golden angle give faces with nearby ids very different colours.
export function inFaceColour(node, id) {
  node.style.setProperty("--face", `hsl(${(id * 137.5 + 10) % 360} 85% 72%)`);
  return node;
}

export const badge = (id) => inFaceColour(element("span", "badge", String(id)), id);

const measure = document.createElement("canvas").getContext("2d");

export function textWidth(text, font) {
  measure.font = `${font} system-ui, sans-serif`;
  return measure.measureText(text).width;
}

// A text's characters as a reader counts them, so that no emoji is cut in two.
export function characters(text) {
  if (!Intl.Segmenter) return [...text];
  return Array.from(new Intl.Segmenter().segment(text), (part) => part.segment);
}
