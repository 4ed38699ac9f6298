// A card for each face, with its scores.

import { badge, byId, characters, element, inFaceColour, setText, styled } from "./dom.js";

const THUMBNAIL_PX = 96;
const THUMBNAIL_ZOOM = 1.4;
// A title that is too long is cut before its last characters, since labels often differ only there.
const KEPT_CHARACTERS = 10;

const cards = new Map();
let shownColours = "";

export function showFaces(state, image) {
  const panel = byId("faces");
  // While the page is scrolled, it must not get shorter under the reader when a face leaves.
  panel.style.minHeight = scrollY > 0 ? `${panel.offsetHeight}px` : "";
  const colours = JSON.stringify(state.colours);
  for (const [id, card] of cards) {
    if (colours !== shownColours || !state.faces.some((face) => face.id === id)) {
      card.node.remove();
      cards.delete(id);
    }
  }
  shownColours = colours;
  for (const face of state.faces) {
    if (!cards.has(face.id)) {
      const card = new Card(face.id, state.colours);
      const later = [...cards.keys()].filter((id) => id > face.id);
      panel.insertBefore(card.node, cards.get(Math.min(...later))?.node ?? null);
      cards.set(face.id, card);
    }
    cards.get(face.id).update(face, image, image.width / state.size[0]);
  }
  byId("nobody").hidden = state.faces.length > 0 || !image;
  setText(byId("count"), state.faces.length || "");
}

class Card {
  constructor(id, colours) {
    this.thumbnail = Object.assign(element("canvas", ""), { width: THUMBNAIL_PX, height: THUMBNAIL_PX });
    this.title = element("h2", "", element("span", ""), element("span", ""));
    this.detail = element("p", "note");
    this.scores = colours.map(([label, background]) => {
      const number = element("span", "");
      const bar = styled(element("div", ""), { background });
      const row = element("div", "score", element("span", "", label), number, element("div", "bar", bar));
      return { label, number, bar, row };
    });
    const header = element("header", "", this.thumbnail, element("div", "", this.title, this.detail), badge(id));
    const scores = element("div", "scores", ...this.scores.map(({ row }) => row));
    this.node = inFaceColour(element("article", "card face", header, scores), id);
    this.node.ariaLabel = `Face ${id}`;
  }

  update(face, image, scale) {
    const title = characters(face.label ?? "no label");
    setText(this.title.firstChild, title.slice(0, -KEPT_CHARACTERS).join(""));
    setText(this.title.lastChild, title.slice(-KEPT_CHARACTERS).join(""));
    setText(this.detail, face.reason ?? (face.triggers?.join(", ") || headPose(face.signals)));
    for (const { label, number, bar, row } of this.scores) {
      // The scores of a face without a label say nothing.
      const percent = face.label === null ? null : Math.round(100 * (face.scores[label] ?? 0));
      setText(number, percent === null ? "–" : `${percent}%`);
      bar.style.width = `${percent ?? 0}%`;
      row.classList.toggle("chosen", label === face.label);
    }
    const [x, y, width, height] = face.box.map((pixels) => pixels * scale);
    const side = THUMBNAIL_ZOOM * Math.max(width, height);
    const pen = this.thumbnail.getContext("2d");
    pen.clearRect(0, 0, THUMBNAIL_PX, THUMBNAIL_PX);
    pen.drawImage(image, x + (width - side) / 2, y + (height - side) / 2, side, side, 0, 0, THUMBNAIL_PX, THUMBNAIL_PX);
  }
}

const headPose = ({ yaw, pitch }) => `yaw ${Math.round(yaw)}°, pitch ${Math.round(pitch)}°`;
