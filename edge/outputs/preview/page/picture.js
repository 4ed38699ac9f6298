// The camera's picture, with a box and a number on each face.

import { badge, byId, element, inFaceColour, styled, textWidth } from "./dom.js";

const BADGE_PX = 20;
const BADGE_FONT = "700 13px";
const MAX_CAPTIONED_FACES = 4;

let shown = { jpeg: null, image: null };

// Resolves to the decoded picture, or to null if there is none.
export async function drawPicture(state) {
  if (state.jpeg !== shown.jpeg) {
    const image = state.jpeg ? Object.assign(new Image(), { src: `data:image/jpeg;base64,${state.jpeg}` }) : null;
    await image?.decode();
    shown = { jpeg: state.jpeg, image };
    // Setting the size also clears the canvas.
    const canvas = Object.assign(byId("picture"), { width: image?.width ?? 1, height: image?.height ?? 1 });
    if (image) drawWithLandmarks(canvas.getContext("2d"), image, state);
  }
  byId("marks").replaceChildren(...(shown.image ? marks(state) : []));
  return shown.image;
}

function drawWithLandmarks(pen, image, state) {
  const scale = image.width / state.size[0];
  pen.drawImage(image, 0, 0);
  pen.fillStyle = "#ffffffc0";
  for (const [x, y] of state.faces.flatMap((face) => face.landmarks ?? [])) {
    pen.fillRect(x * scale - 1, y * scale - 1, 2, 2);
  }
}

// Marks are elements and not part of the picture, so their text has one size on any screen.
function marks({ faces, size }) {
  const screen = { width: byId("screen").clientWidth, height: byId("screen").clientHeight };
  const scale = Math.min(screen.width / size[0], screen.height / size[1]);
  const boxes = faces.map(({ box: [x, y, width, height] }) => ({
    left: (screen.width - scale * size[0]) / 2 + scale * x,
    top: (screen.height - scale * size[1]) / 2 + scale * y,
    width: scale * width,
    height: scale * height,
  }));
  const places = [];
  faces.forEach((face, index) => places.push(freePlace(boxes[index], String(face.id), places, boxes, screen)));
  const badges = faces.map((face, index) => {
    const node = badge(face.id);
    if (face.label && faces.length <= MAX_CAPTIONED_FACES) {
      const caption = `${face.id}  ${face.label}`;
      const wider = onScreen({ ...places[index], width: badgeWidth(caption) }, screen);
      const others = [...places, ...boxes].filter((other) => other !== places[index] && other !== boxes[index]);
      // A label is shown whole or not at all. The face's card always has it.
      if (wider.width <= screen.width && !others.some((other) => overlap(wider, other))) {
        places[index] = wider;
        node.textContent = caption;
      }
    }
    return placed(node, places[index]);
  });
  const outlines = faces.map((face, index) => placed(inFaceColour(element("div", "box"), face.id), boxes[index]));
  return [...outlines, ...badges];
}

const badgeWidth = (text) => Math.max(Math.ceil(textWidth(text, BADGE_FONT)) + 10, BADGE_PX);

// The place around a box where a badge covers the least of other badges, and then of faces.
function freePlace(box, text, badges, boxes, screen) {
  const width = badgeWidth(text);
  const above = box.top - BADGE_PX - 1;
  const below = box.top + box.height + 1;
  const corners = [
    ...[above, below].flatMap((top) => [box.left, box.left + box.width - width].map((left) => ({ left, top }))),
    { left: box.left - width - 1, top: box.top },
    { left: box.left + box.width + 1, top: box.top },
  ];
  const covered = (place, others) => others.reduce((sum, other) => sum + overlap(place, other), 0);
  const cost = (place) => 1000 * covered(place, badges) + covered(place, boxes);
  return corners
    .map((corner) => onScreen({ ...corner, width, height: BADGE_PX }, screen))
    .reduce((best, place) => (cost(place) < cost(best) ? place : best));
}

function onScreen(place, screen) {
  const left = Math.max(Math.min(place.left, screen.width - place.width), 0);
  const top = Math.max(Math.min(place.top, screen.height - place.height), 0);
  return { ...place, left, top };
}

function overlap(one, other) {
  const width = Math.min(one.left + one.width, other.left + other.width) - Math.max(one.left, other.left);
  const height = Math.min(one.top + one.height, other.top + other.height) - Math.max(one.top, other.top);
  return Math.max(width, 0) * Math.max(height, 0);
}

function placed(node, place) {
  return styled(node, Object.fromEntries(Object.entries(place).map(([side, value]) => [side, `${value}px`])));
}
