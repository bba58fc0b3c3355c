// A lane for each thread: how much it ran and waited, and when its mask or its count changed.
import { bindingAt, cpuAt, NOTICEABLE, sliceStart } from "./job.js";
import { eventLines } from "./load.js";
import { isEvidence, view } from "./view.js";
import { bindingWords, loadWords, sliceClock, threadTitle } from "./words.js";

const LANE_HEIGHT = 18;

export function isSleeper(thread) {
  thread.sleeper ??= !thread.run.some((run, slice) => run + thread.wait[slice] > NOTICEABLE);
  return thread.sleeper;
}

function describeThread(host, thread, slice, near) {
  const lines = [`${threadTitle(thread)} at ${sliceClock(slice)}`];
  const cpu = cpuAt(thread, slice);
  if (sliceStart(slice + 1) <= thread.start) return [...lines, "It had not started"];
  if (sliceStart(slice) > thread.end) return [...lines, "It had ended"];
  if (host.sampled[slice] === 0) lines.push("There are no samples of this time");
  else if (cpu < 0 && thread.wait[slice] === 0) lines.push("It slept");
  else
    lines.push(
      `It ${loadWords(host, thread.run[slice], thread.wait[slice])}${cpu < 0 ? "" : `, on CPU ${cpu}`}`,
    );
  lines.push(bindingWords(bindingAt(host, thread, slice)));
  if (thread.name) lines.push(`Named ${thread.name}, in process ${thread.process.pid}`);
  if (thread.origin) lines.push(`Started by ${thread.origin}`);
  return [...lines, ...eventLines(thread.events, near)];
}

function laneRow(host, thread) {
  const height = LANE_HEIGHT - 2;
  const evidence = isEvidence(thread);
  return {
    height: LANE_HEIGHT,
    evidence,
    describe: (slice, near) => describeThread(host, thread, slice, near),
    draw(brush, y) {
      const colour = isSleeper(thread) ? "muted" : "ink";
      const title = `${thread.is_main ? "" : "└ "}${thread.title}`;
      brush.label(title, y + height / 2, {
        colour,
        bold: evidence,
        room: brush.left - (brush.narrow ? 14 : 72),
      });
      if (!brush.narrow)
        brush.text(`${thread.tid}`, brush.left - 8, y + height / 2, { align: "right" });
      brush.ground(y, height, thread.start, thread.end);
      brush.bars(thread, 1, y, height);
      brush.marks(thread.events, y);
      brush.figure([thread.run], "ran", y + height / 2);
    },
  };
}

export function laneRows() {
  const { host } = view;
  const all = view.sleepers || host.threads.every(isSleeper);
  return host.threads
    .filter((thread) => all || !isSleeper(thread) || isEvidence(thread))
    .map((thread) => laneRow(host, thread));
}
