// The device's health, and the latency benchmark.

import { change, sentence } from "./api.js";
import { byId, element, fill, setText } from "./dom.js";

const BENCH_NOTE = "Times the model in use on a built-in clip. The run goes on beside it, unless you pause it.";

const facts = (pairs) => pairs.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", String(value))]);
const percentiles = ({ p50, p95 }) => `${p50.toFixed(2)} ms, p95 ${p95.toFixed(2)}`;

export function showDevice({ health, controls: { bench } }) {
  const throttling = health.throttling && (health.throttling.now.join(", ") || "no");
  const readings = [
    ["Frames", health.frames],
    ["Dropped", health.dropped],
    ["Reconnections", health.reconnections],
    ["Temperature", health.temperature_c === null ? "unknown" : `${health.temperature_c} °C`],
    ["Throttled", throttling ?? "unknown"],
    ...Object.entries(health.versions),
  ];
  fill(byId("health"), readings, facts);
  byId("bench").disabled = bench?.step === "running";
  setText(byId("bench"), bench?.step === "running" ? "Running…" : "Run the benchmark");
  setText(byId("bench-note"), bench?.problem ? sentence(bench.problem) : BENCH_NOTE);
  fill(byId("timing"), bench?.timing ? timings(bench.timing) : [], facts);
}

function timings(timing) {
  return [
    ["One frame", percentiles(timing.frame_ms)],
    [`${timing.sequence_frames} frames`, percentiles(timing.total_ms)],
    ["Decision", percentiles(timing.decision_ms)],
    ["Cold start", `${timing.cold_start_s.toFixed(2)} s`],
    ["Peak memory", timing.peak_mb === null ? "unknown" : `${Math.round(timing.peak_mb)} MB`],
    ["Engine", `${timing.engine}, ${timing.precision}`],
  ];
}

byId("bench").addEventListener("click", () => change("bench"));
