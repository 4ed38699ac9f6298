"use strict";
// Draws stretches of a recording. A `view` is {from, to} in seconds, and its `width` in pixels.

const SHARED = JSON.parse(document.getElementById("shared").textContent);
const ABSENT = -1;
const MIN_MARK_PX = 2;
const COLUMN_PX = 3;
const MIN_HEIGHT = 0.15;
const MIN_CAPTION_PX = 56;
const TICK_SPACING_PX = 76;
const TICK_STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
const ANGLE_RANGE = 60;

// Labels and names come from users' files, so they are only ever added as text.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// `paths` holds pairs of a class and an outline. Their x is in pixels, and their y from 0 to 1.
function picture(view, paths) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.setAttribute("viewBox", `0 0 ${view.width} 1`);
  svg.setAttribute("preserveAspectRatio", "none");
  for (const [className, outline] of paths) {
    const path = svg.appendChild(make("path"));
    path.setAttribute("class", className);
    path.setAttribute("d", outline);
  }
  return svg;
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const shareOf = (view, time) => (time - view.from) / (view.to - view.from);
const pixelOf = (view, time) => view.width * clamp(shareOf(view, time), 0, 1);

function placed(made, view, from, to = from) {
  const percent = (time) => (100 * pixelOf(view, time)) / view.width;
  made.style.left = `${percent(from)}%`;
  if (to > from) made.style.width = `${percent(to) - percent(from)}%`;
  return made;
}

function clock(time, withTenths = true) {
  const tenths = Math.round(10 * Math.max(time, 0));
  const minutes = Math.floor(tenths / 600);
  const twoDigits = (number) => String(Math.floor(number)).padStart(2, "0");
  const start = minutes >= 60 ? `${Math.floor(minutes / 60)}:${twoDigits(minutes % 60)}` : minutes;
  return `${start}:${twoDigits((tenths % 600) / 10)}${withTenths ? `.${tenths % 10}` : ""}`;
}

function timesOf(steps) {
  let ticks = 0;
  return steps.map((step) => (ticks += step) / SHARED.ticksPerSecond);
}

// The index of the last of the sorted `times` that is not after `time`, or -1.
function indexAt(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

class Track {
  constructor([steps, states]) {
    this.edges = timesOf(steps);
    this.states = states;
  }

  stateAt(time) {
    return this.states[indexAt(this.edges, time)] ?? ABSENT;
  }

  spansIn(view) {
    const { edges, states } = this;
    const spans = [];
    const first = Math.max(indexAt(edges, view.from), 0);
    for (let index = first; index < states.length && edges[index] < view.to; index++) {
      const state = states[index];
      if (state !== ABSENT) spans.push({ from: edges[index], to: edges[index + 1], state });
    }
    return spans;
  }
}

const box = (x, y, width, height) =>
  `M${x.toFixed(1)} ${y.toFixed(3)}h${width.toFixed(1)}v${height.toFixed(3)}h${-width.toFixed(1)}z`;

// Each span as it is. Short ones are widened and drawn last, so that none is lost.
function exactPaths(view, spans, classOf) {
  return spans
    .sort((one, other) => other.to - other.from - (one.to - one.from))
    .map(({ from, to, state }) => {
      const width = Math.max(pixelOf(view, to) - pixelOf(view, from), MIN_MARK_PX);
      return [classOf(state), box(Math.min(pixelOf(view, from), view.width - width), 0, width, 1)];
    });
}

// Columns that the states fill in proportion to their time. A state that is there at all shows.
function stackedPaths(view, spans, classOf) {
  const count = Math.ceil(view.width / COLUMN_PX);
  const columns = Array.from({ length: count }, () => []);
  for (const { from, to, state } of spans) {
    const [left, right] = [from, to].map((time) => count * clamp(shareOf(view, time), 0, 1));
    for (let column = Math.floor(left); column < right; column++) {
      const covered = Math.min(right, column + 1) - Math.max(left, column);
      columns[column][state] = (columns[column][state] ?? 0) + covered;
    }
  }
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const fullest = Math.max(1, ...columns.map(sum));
  const width = view.width / count;
  const outlines = new Map();
  columns.forEach((amounts, column) => {
    const total = sum(amounts);
    // The more states a column has, the less each is enlarged, or the rare ones would fill it.
    const minShare = MIN_HEIGHT * (2 / Object.keys(amounts).length) ** 2;
    const shares = amounts.map((amount) => Math.max(amount / total, minShare));
    const scale = Math.max(total / fullest, MIN_HEIGHT) / sum(shares);
    let top = 1;
    shares.forEach((share, state) => {
      top -= share * scale;
      const outline = box(column * width, top, width + 0.1, share * scale);
      outlines.set(state, (outlines.get(state) ?? "") + outline);
    });
  });
  return [...outlines].map(([state, outline]) => [classOf(state), outline]);
}

// The paths for tracks that share a row. Tracks that may overlap in time are always stacked.
function trackPaths(view, tracks, classOf, mayOverlap = false) {
  const spans = tracks.flatMap((track) => track.spansIn(view));
  const isCrowded = mayOverlap || spans.length > view.width / (2 * COLUMN_PX);
  return (isCrowded ? stackedPaths : exactPaths)(view, spans, classOf);
}

function gapMarks(view, gaps) {
  const spans = gaps.spansIn(view);
  // Gaps that fall on the same pixel get one mark.
  const merged = [];
  for (const { from, to } of spans) {
    const last = merged.at(-1);
    if (last && pixelOf(view, from) - pixelOf(view, last.to) < 1) last.to = to;
    else merged.push({ from, to });
  }
  return merged.map(({ from, to }) => placed(element("div", "gap"), view, from, to));
}

function axisTicks(view) {
  const wanted = ((view.to - view.from) * TICK_SPACING_PX) / view.width;
  const step = TICK_STEPS.find((own) => own >= wanted) ?? 21600 * Math.ceil(wanted / 21600);
  const ticks = [];
  for (let index = Math.ceil(view.from / step); index * step < view.to; index++) {
    const words = clock(index * step, step < 1);
    const fits = view.width - pixelOf(view, index * step) > 7 * words.length;
    ticks.push(placed(element("span", "", fits ? words : ""), view, index * step));
  }
  return ticks;
}

// A line through each column's mean, over a band from its lowest to its highest sample.
// It breaks wherever the face was out of view.
function signalPaths(view, face, signal) {
  const { isAngle } = SHARED.signals[signal];
  const y = (value) => (isAngle ? 0.5 - clamp(value / ANGLE_RANGE, -1, 1) / 2 : 1 - value);
  const columns = [];
  const last = Math.min(indexAt(face.times, view.to) + 1, face.times.length - 1);
  let stretch = 0;
  for (let sample = Math.max(indexAt(face.times, view.from), 0); sample <= last; sample++) {
    const value = face.signalOf(sample, signal);
    if (value === null || face.wasAwayBefore(sample)) stretch++;
    if (value === null) continue;
    const x = Math.round(view.width * shareOf(view, face.times[sample]));
    const column = columns.at(-1);
    if (column?.stretch === stretch && x - column.x < COLUMN_PX) column.heights.push(y(value));
    else columns.push({ x, stretch, heights: [y(value)] });
  }
  let [band, line] = ["", ""];
  columns.forEach(({ x, stretch, heights }, index) => {
    const [top, bottom] = [Math.min(...heights), Math.max(...heights)];
    const mean = heights.reduce((total, height) => total + height) / heights.length;
    band += box(x - COLUMN_PX / 2, top, COLUMN_PX, bottom - top);
    line += `${columns[index - 1]?.stretch === stretch ? "L" : "M"}${x} ${mean.toFixed(3)}h0`;
  });
  return [["zero", isAngle ? `M0 0.5H${view.width}` : ""], ["band", band], ["line", line]];
}
