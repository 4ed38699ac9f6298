// The recent past: a row for each face in view, for each trigger, and for faces that have left.

import { badge, byId, element, fill, styled, textWidth } from "./dom.js";

const NO_LABEL = "#4a5260";
const TRIGGER = "#e8eaed";

export function showTimeline({ timeline, colours, controls }) {
  const colourOf = new Map(colours);
  const trackPx = document.querySelector(".track")?.clientWidth ?? 0;
  const share = (seconds) => Math.min(seconds / timeline.length_s, 1);

  function block(className, beganS, endedS) {
    // The extra pixel closes the seam that rounding would leave between two spans.
    const width = `calc(${100 * (share(beganS) - share(endedS))}% + 1px)`;
    return styled(element("div", className), { right: `${100 * share(endedS)}%`, width });
  }

  function row(className, heading, spans, colour) {
    const blocks = spans.map(([label, beganS, endedS]) => {
      const node = styled(block("span", beganS, endedS), { background: colour(label) });
      node.title = label ?? "";
      const roomPx = trackPx * (share(beganS) - share(endedS)) - 8;
      if (label && roomPx > 0 && textWidth(label, "12px") < roomPx) node.append(label);
      return node;
    });
    const hatched = outages(timeline).map((outage) => block("outage", ...outage));
    return element("div", `row ${className}`, heading, element("div", "track", ...hatched, ...blocks));
  }

  const faceRow = ({ id, in_view: inView, spans }) =>
    row(inView ? "present" : "left", badge(id), spans, (label) => colourOf.get(label) ?? NO_LABEL);
  const fired = new Map(Object.entries(timeline.triggers));
  const triggers = controls.when.map(([name]) => {
    const heading = Object.assign(element("span", "note", name), { title: name });
    return row("trigger", heading, fired.get(name) ?? [], () => TRIGGER);
  });
  const faces = timeline.faces.map(faceRow);
  if (!faces.length) faces.push(row("", element("span", "note", "nobody"), []));
  if (timeline.more_left) faces.push(element("p", "note", `and ${timeline.more_left} more who have left`));
  // Triggers come first where they are being edited. Elsewhere they would push the faces out of sight.
  const rows = document.body.dataset.tab === "triggers" ? [...triggers, ...faces] : [...faces, ...triggers];
  byId("timeline").replaceChildren(...rows);
  fill(byId("key"), colours, () => [
    ...[...colours, ["no label", NO_LABEL]].map(([label, background]) =>
      element("li", "", styled(element("i", ""), { background }), label),
    ),
    element("li", "", element("i", "outage"), "no frames"),
  ]);
}

// The stretches without frames, in seconds ago. They must not look as if nobody had been there.
function outages({ frames, length_s: lengthS }) {
  const edges = [lengthS, ...frames.flatMap(([, beganS, endedS]) => [beganS, endedS]), 0];
  const stretches = edges.flatMap((edge, index) => (index % 2 ? [] : [[edge, edges[index + 1]]]));
  return stretches.filter(([beganS, endedS]) => beganS - endedS > 0.25);
}
