// The mouse and the keyboard on a chart.
import { job, sliceAt, sliceStart } from "./job.js";
import { change, pan, showWhole, stretch, view, zoom } from "./view.js";

const SHORTEST_DRAG = 5;

function followPointer(chart) {
  const { canvas } = chart;
  let pressed = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pressed = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    const { brush } = chart;
    if (pressed !== null && Math.abs(offsetX - pressed) >= SHORTEST_DRAG) {
      const [from, to] = [Math.min(pressed, offsetX), Math.max(pressed, offsetX)].map((x) =>
        brush.time(x),
      );
      chart.drag = { from: Math.max(from, view.from), to: Math.min(to, view.to) };
    }
    const inside = !chart.drag && offsetX >= brush.left && offsetX < brush.right;
    chart.point(inside ? { row: chart.rowAt(offsetY), time: brush.time(offsetX) } : null);
  });
  canvas.addEventListener("lostpointercapture", () => {
    const { drag } = chart;
    pressed = null;
    chart.drag = null;
    if (drag) change(stretch(drag.from, drag.to));
  });
  canvas.addEventListener("pointerleave", () => chart.point(null));
  canvas.addEventListener("dblclick", showWhole);
}

// The plain wheel scrolls the page. With Ctrl, which is also how a pinch arrives, it zooms.
function followWheel(chart) {
  const turn = (event) => {
    if (event.ctrlKey || event.metaKey)
      zoom(2 ** (-event.deltaY / 200), chart.brush.time(event.offsetX));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
      pan(chart.brush.time(event.deltaX) - chart.brush.time(0));
    else return;
    event.preventDefault();
  };
  chart.canvas.addEventListener("wheel", turn, { passive: false });
}

function moveCursor(chart, slices, rows) {
  const stops = chart.rows.flatMap((row, index) => (row.describe ? [index] : []));
  if (stops.length === 0) return;
  const { row, time } = chart.cursor ?? { row: -1, time: (view.from + view.to) / 2 };
  const nextRow = stops[Math.max(0, Math.min(stops.length - 1, stops.indexOf(row) + rows))];
  const nextTime = sliceStart(sliceAt(time + slices * job.slice_s) + 0.5);
  if (nextTime < view.from) pan(nextTime - view.from - job.slice_s);
  if (nextTime > view.to) pan(nextTime - view.to + job.slice_s);
  chart.reveal(chart.rows[nextRow]);
  chart.point({ row: nextRow, time: nextTime });
}

function followKeys(chart) {
  const sideways = (event, direction) =>
    event.shiftKey ? pan((direction * (view.to - view.from)) / 4) : moveCursor(chart, direction, 0);
  const keys = {
    ArrowLeft: (event) => sideways(event, -1),
    ArrowRight: (event) => sideways(event, 1),
    ArrowUp: () => moveCursor(chart, 0, -1),
    ArrowDown: () => moveCursor(chart, 0, 1),
    "+": () => zoom(2, chart.cursor?.time),
    "=": () => zoom(2, chart.cursor?.time),
    "-": () => zoom(1 / 2, chart.cursor?.time),
    0: showWhole,
    Escape: () => chart.point(null),
  };
  chart.frame.tabIndex = 0;
  chart.frame.addEventListener("blur", () => chart.point(null));
  chart.frame.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    keys[event.key](event);
    event.preventDefault();
  });
}

export function followInput(chart) {
  followPointer(chart);
  followWheel(chart);
  followKeys(chart);
}
