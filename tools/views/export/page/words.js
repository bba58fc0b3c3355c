// Elements and wording. The user's text only ever becomes a text node.
import { job, sliceStart } from "./job.js";

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

export const percent = (load) => `${Math.round(load * 100)}%`;
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// A time on the job's clock, with enough digits to tell apart times `step` apart.
export function clock(time, step) {
  const digits = Math.max(0, Math.min(6, Math.ceil(-Math.log10(step) - 1e-6)));
  if (job.to < 180) return `${time.toFixed(digits)} s`;
  const rounded = Number(time.toFixed(digits));
  const seconds = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  const minutes = Math.floor(rounded / 60);
  if (job.to < 3600) return `${minutes}:${seconds}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${seconds}`;
}

export const sliceClock = (slice) => clock(sliceStart(slice), job.slice_s);

export function duration(seconds) {
  if (seconds === null) return "unknown";
  if (seconds >= 7200) return `${(seconds / 3600).toFixed(1)} h`;
  if (seconds >= 120) return `${(seconds / 60).toFixed(1)} min`;
  if (seconds > 0 && seconds < 0.1) return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  return `${seconds.toFixed(1)} s`;
}

export function cpuList(ids) {
  const ranges = [];
  for (const id of [...ids].sort((a, b) => a - b)) {
    if (ranges.at(-1)?.[1] === id - 1) ranges.at(-1)[1] = id;
    else ranges.push([id, id]);
  }
  return ranges.map(([low, high]) => (low === high ? low : `${low}-${high}`)).join(",");
}

export const threadTitle = (thread) => `${thread.title} ${thread.tid}`;

export function loadWords(host, run, wait) {
  return `ran ${percent(run)}${host.has_wait_times ? `, waited ${percent(wait)}` : ""}`;
}

export const bindingWords = (binding) =>
  binding
    ? `May run on ${binding.cpus}, ${binding.source}`
    : "The trace does not show where it may run";

// The first few lines, and how many more there are.
export function firstLines(lines, most) {
  if (lines.length <= most + 1) return lines;
  return [...lines.slice(0, most), `… and ${lines.length - most} more`];
}
