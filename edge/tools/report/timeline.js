// Makes each recording's timeline zoom, move, and tell what was seen at a moment.

const MIN_VIEW_S = 1;
const MOMENT_VIEW_S = 20;
const MAX_OWN_ROWS = 12;
const DRAG_PX = 5;
const HINT = "Drag on the overview to zoom in. Press a face's row for that moment.";

const labelClass = (label) => `l${label}`;

class Face {
  constructor(data) {
    this.id = data.id;
    this.labels = new Track(data.labels);
    this.reasons = new Track(data.reasons);
    this.triggers = new Map(
      Object.entries(data.triggers).map(([number, track]) => [Number(number), new Track(track)]),
    );
    this.times = timesOf(data.times);
    this.bytes = atob(data.signals);
    this.came = this.labels.edges[0];
    this.left = this.labels.edges.at(-1);
    this.departures = this.labels.edges.filter((_, index) => this.labels.states[index] === ABSENT);
  }

  signalOf(sample, signal) {
    const byte = this.bytes.charCodeAt(sample * SHARED.signals.length + signal);
    if (sample < 0 || byte === SHARED.missingByte) return null;
    return (byte - SHARED.zeroByte) / (SHARED.signals[signal].isAngle ? 1 : 100);
  }

  wasAwayBefore(sample) {
    const departure = (index) => indexAt(this.departures, this.times[index]);
    return sample > 0 && departure(sample) !== departure(sample - 1);
  }
}

// A few faces get a row each. In a crowd, a face takes over the row of one that has left.
function packRows(faces) {
  if (faces.length <= MAX_OWN_ROWS) return faces.map((face) => [face]);
  const rows = [];
  for (const face of faces) {
    const free = rows.find((row) => row.at(-1).left <= face.came);
    if (free) free.push(face);
    else rows.push([face]);
  }
  return rows;
}

// Calls `onDrag` with where a drag began and where it is, or `onPress` if the pointer stays put.
// Places are shares of the target's width. `onStart` comes first in both cases.
function followPointer(target, { onStart, onDrag, onPress }) {
  target.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    const { left, width } = target.getBoundingClientRect();
    const share = (event) => (event.clientX - left) / width;
    let hasMoved = false;
    onStart(down);
    target.setPointerCapture(down.pointerId);
    target.onpointermove = (move) => {
      hasMoved ||= Math.abs(move.clientX - down.clientX) > DRAG_PX;
      if (hasMoved) onDrag(share(down), share(move));
    };
    target.onpointerup = target.onpointercancel = (end) => {
      target.onpointermove = target.onpointerup = target.onpointercancel = null;
      if (!hasMoved && end.type === "pointerup") onPress(share(down));
    };
  });
}

class Timeline {
  constructor(root) {
    const section = root.closest("section");
    const data = JSON.parse(section.querySelector("script").textContent);
    this.root = root;
    this.find = (selector) => section.querySelector(selector);
    this.whole = { from: data.start, to: Math.max(data.end, data.start + 0.01) };
    this.view = this.whole;
    this.clockSettings = data.clock;
    this.gaps = new Track(data.gaps);
    this.faces = data.faces.map((face) => new Face(face));
    this.rows = packRows(this.faces);
    this.triggers = [...new Set(this.faces.flatMap((face) => [...face.triggers.keys()]))];
    const stay = (face) => face.left - face.came;
    this.chosen = [...this.faces].sort((one, other) => stay(other) - stay(one))[0];
    this.moment = null;
    this.changeLinks = [...section.querySelectorAll(".changes a")];
    this.changeTimes = this.changeLinks.map((link) => Number(link.dataset.at));
    this.listenToPointer();
    this.listenToControls(section);
    root.hidden = false;
  }

  get length() {
    return this.view.to - this.view.from;
  }

  // Zooming keeps the chosen moment in view.
  get focus() {
    const { from, to } = this.view;
    const isInView = this.moment !== null && from <= this.moment && this.moment <= to;
    return isInView ? this.moment : (from + to) / 2;
  }

  show(from, length) {
    const { whole } = this;
    const kept = Math.min(Math.max(length, MIN_VIEW_S), whole.to - whole.from);
    const start = clamp(from - (kept - length) / 2, whole.from, whole.to - kept);
    this.view = { from: start, to: start + kept };
    this.drawDetail();
  }

  showMoment(time) {
    const length = Math.min(this.length, MOMENT_VIEW_S);
    this.moment = clamp(time, this.whole.from, this.whole.to);
    this.show(time - length / 2, length);
  }

  zoom(factor, around = this.focus) {
    const length = Math.max(this.length * factor, MIN_VIEW_S);
    this.show(around - shareOf(this.view, around) * length, length);
  }

  // Scrolls a long list of changes to the stretch in view.
  followInList() {
    const list = this.find(".changes.long");
    const link = this.changeLinks[indexAt(this.changeTimes, this.view.from - 0.001) + 1];
    if (list && link) list.scrollTop = link.offsetTop;
  }

  listenToPointer() {
    const timeAt = (view, share) => view.from + share * (view.to - view.from);
    const detail = this.find(".detail");
    let before, movesWindow, row;
    followPointer(this.find(".overview"), {
      onStart: (event) => {
        before = this.view;
        movesWindow = event.target.matches(".window");
      },
      onDrag: (...shares) => {
        const [start, now] = shares.map((share) => timeAt(this.whole, clamp(share, 0, 1)));
        if (movesWindow) this.show(before.from + now - start, this.length);
        else this.show(Math.min(start, now), Math.abs(now - start));
      },
      onPress: (share) => {
        const length = Math.min(this.length, (this.whole.to - this.whole.from) / 8);
        this.show(timeAt(this.whole, share) - length / 2, length);
      },
    });
    followPointer(detail, {
      onStart: (event) => {
        before = this.view;
        row = this.rows[event.target.closest(".row")?.dataset.row] ?? [];
      },
      onDrag: (start, now) => this.show(timeAt(before, start - now), this.length),
      onPress: (share) => {
        const time = timeAt(this.view, share);
        const distance = (face) => Math.max(face.came - time, time - face.left);
        this.chosen = [...row].sort((one, other) => distance(one) - distance(other))[0] ?? this.chosen;
        this.moment = time;
        this.drawDetail();
      },
    });
    // A pinch on a touchpad also comes as the wheel with Ctrl.
    detail.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      const { left, width } = detail.getBoundingClientRect();
      const factor = Math.exp(clamp(event.deltaY, -50, 50) / 100);
      this.zoom(factor, timeAt(this.view, (event.clientX - left) / width));
    });
  }

  listenToControls(section) {
    const actions = {
      zoomIn: () => this.zoom(1 / 3),
      zoomOut: () => this.zoom(3),
      earlier: () => this.show(this.view.from - this.length / 2, this.length),
      later: () => this.show(this.view.from + this.length / 2, this.length),
      showAll: () => this.show(this.whole.from, this.whole.to - this.whole.from),
    };
    section.addEventListener("click", (event) => {
      const link = event.target.closest("[data-at]");
      actions[event.target.dataset.action]?.();
      if (link) {
        event.preventDefault();
        this.followLink(link);
      }
      if (!link?.closest(".changes") && (link || this.root.contains(event.target))) {
        this.followInList();
      }
    });
    // Without a script the times lead nowhere, so they become links only here.
    for (const link of section.querySelectorAll("[data-at]")) link.href = `#${section.id}`;
    const input = this.find("input");
    input.addEventListener("input", () => input.setCustomValidity(""));
    input.addEventListener("keydown", (event) => event.key === "Enter" && this.goTo(input));
  }

  followLink(link) {
    const id = link.closest("[data-face]")?.dataset.face;
    const from = Number(link.dataset.at);
    this.chosen = this.faces.find((face) => face.id === id) ?? this.chosen;
    if (link.dataset.to) this.show(from, link.dataset.to - from);
    // The tracks' times are rounded, so one tick later is safely past the change.
    else this.showMoment(from + 1 / SHARED.ticksPerSecond);
    this.root.scrollIntoView();
  }

  goTo(input) {
    const typed = input.value.trim().replace(",", ".");
    const time = typed.split(":").reduce((total, part) => 60 * total + Number(part), 0);
    const { from, to } = this.whole;
    if (/^(\d+:){0,2}\d+(\.\d*)?$/.test(typed) && from - 1 < time && time <= to) {
      this.showMoment(time);
      this.followInList();
    } else {
      input.setCustomValidity(`Give a time from ${clock(from)} to ${clock(to)}.`);
      input.reportValidity();
    }
  }

  draw(width) {
    this.width = width;
    const whole = { ...this.whole, width };
    const tracks = this.faces.map((face) => face.labels);
    const paths = trackPaths(whole, tracks, labelClass, this.rows.length > 1);
    this.find(".overview .plot").replaceChildren(picture(whole, paths), ...gapMarks(whole, this.gaps));
    this.find(".overview + .axis").replaceChildren(...axisTicks(whole));
    this.drawDetail();
  }

  drawDetail() {
    const view = { ...this.view, width: this.width };
    const isZoomed = this.length < this.whole.to - this.whole.from - 1e-6;
    placed(this.find(".window"), { ...this.whole, width: 1 }, view.from, view.to).hidden = !isZoomed;
    this.find(".range").textContent = `${clock(view.from)} to ${clock(view.to)}`;
    this.find(".controls + .axis").replaceChildren(...axisTicks(view));
    const marks = gapMarks(view, this.gaps);
    if (this.moment === this.focus) marks.push(placed(element("div", "cursor"), view, this.moment));
    this.find(".detail").replaceChildren(
      ...this.rows.map((faces, number) => this.faceRow(view, faces, number)),
      ...this.triggers.map((trigger) => this.triggerRow(view, trigger)),
      ...this.signalRows(view),
      ...marks,
    );
    this.find(".readout").replaceChildren(...this.readout());
  }

  faceRow(view, faces, number) {
    const caption = (face) => {
      const isChosen = face === this.chosen && this.faces.length > 1;
      return element("span", isChosen ? "chosen" : "", `Face ${face.id}`);
    };
    const fits = (face) => pixelOf(view, face.left) - pixelOf(view, face.came) > MIN_CAPTION_PX;
    const inView = faces.filter((face) => face.came < view.to && face.left > view.from);
    let captions = inView.filter(fits).map((face) => placed(caption(face), view, face.came, face.left));
    if (faces.length === 1 || inView.length === 1) captions = [caption(inView[0] ?? faces[0])];
    else if (captions.length < inView.length / 2) captions = [`${inView.length} faces in turn`];
    const tracks = faces.map((face) => face.labels);
    const row = lane("face", captions, picture(view, trackPaths(view, tracks, labelClass)));
    row.dataset.row = number;
    return row;
  }

  // The chosen face's trigger is drawn strong, over those of the others.
  triggerRow(view, trigger) {
    const paths = (faces, className) => {
      const tracks = faces.flatMap((face) => face.triggers.get(trigger) ?? []);
      return trackPaths(view, tracks, () => className);
    };
    const others = this.faces.filter((face) => face !== this.chosen);
    const drawn = picture(view, [...paths(others, "others"), ...paths([this.chosen], "own")]);
    const name = element("bdi", "", SHARED.triggers[trigger]);
    return lane("trigger", [element("span", "", "Trigger ", name)], drawn);
  }

  signalRows(view) {
    const face = this.chosen;
    if (!face?.times.length) return [];
    const isSeen = this.moment !== null && face.labels.stateAt(this.moment) !== ABSENT;
    const rows = SHARED.signals.map(({ name, isAngle }, signal) => {
      const value = isSeen ? face.signalOf(indexAt(face.times, this.moment), signal) : null;
      const words = value === null ? "" : isAngle ? `${value}°` : value.toFixed(2);
      const caption = element("span", "", `${name.replace("_", " ")} `, element("b", "", words));
      return lane("signal", [caption], picture(view, signalPaths(view, face, signal)));
    });
    return [element("h4", "", `Signals of face ${face.id}`), ...rows];
  }

  readout() {
    const { moment: time, chosen: face } = this;
    if (time === null) return [element("span", "hint", HINT)];
    const when = [element("b", "", clock(time)), this.timeOfDay(time), " · "];
    if (this.gaps.stateAt(time) !== ABSENT) return [...when, "No frames came."];
    const label = face?.labels.stateAt(time) ?? ABSENT;
    if (label === ABSENT) return [...when, face ? `Face ${face.id} is not in view.` : "No face."];
    const reason = SHARED.reasons[face.reasons.stateAt(time)];
    const held = [...face.triggers]
      .filter(([, track]) => track.stateAt(time) !== ABSENT)
      .map(([trigger]) => SHARED.triggers[trigger]);
    return [
      ...when,
      `Face ${face.id}: `,
      element("bdi", `label ${labelClass(label)}`, SHARED.labels[label]),
      reason ? `, because ${reason}` : "",
      held.length ? ` · Triggers: ${held.join(", ")}` : "",
    ];
  }

  timeOfDay(time) {
    const setting = this.clockSettings.findLast(([from]) => from <= time);
    if (!setting) return "";
    const [from, unixTime] = setting;
    const date = new Date(1000 * (unixTime + time - from));
    return ` (${date.toLocaleString([], { dateStyle: "short", timeStyle: "long" })})`;
  }
}

function lane(kind, captions, drawn) {
  return element("div", `row ${kind}`, element("div", "captions", ...captions), drawn);
}

{
  const timelines = [...document.querySelectorAll(".timeline")].map((root) => new Timeline(root));
  // All timelines are equally wide, and measuring just one spares the browser many layouts.
  const drawAll = () => {
    const width = timelines[0]?.root.clientWidth;
    for (const timeline of timelines) if (width && width !== timeline.width) timeline.draw(width);
  };
  drawAll();
  addEventListener("resize", drawAll);
}
