// The time axis that all the charts share.
import { view } from "./view.js";
import { clock } from "./words.js";

const TICK_ROOM = 90;
const LONG_STEPS = [10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];

function tickStep(least) {
  if (least > 5)
    return LONG_STEPS.find((step) => step >= least) ?? Math.ceil(least / 86400) * 86400;
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

function drawAxis(brush, y) {
  const step = tickStep(
    ((view.to - view.from) * TICK_ROOM) / Math.max(1, brush.right - brush.left),
  );
  brush.box("line", brush.left, y + 21, brush.right - brush.left, 1);
  for (let tick = Math.ceil(view.from / step); tick * step <= view.to; tick++) {
    const x = brush.x(tick * step);
    brush.box("muted", x, y + 17, 1, 5);
    brush.text(clock(tick * step, step), x, y + 8, { align: "center" });
  }
}

export const axisRows = () => [{ height: 24, draw: drawAxis }];
