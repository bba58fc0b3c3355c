// Drawing on a canvas whose x axis is the time in view, between a label and a figure for each row.
import { job, mean, sliceStart } from "./job.js";
import { shownSlices, view } from "./view.js";
import { percent } from "./words.js";

const COLOURS = [
  "card",
  "ink",
  "muted",
  "line",
  "idle",
  "run",
  "wait",
  "on-wait",
  "other",
  "problem",
];
const TEXT_SIZE = 12;

function hatched(context, colour) {
  const tile = new OffscreenCanvas(7, 7).getContext("2d");
  tile.fillStyle = colour;
  tile.fillRect(0, 0, 7, 7);
  tile.fillStyle = "#fff5";
  for (let at = 0; at < 7; at++) tile.fillRect(at, 6 - at, 1, 1);
  return context.createPattern(tile.canvas, "repeat");
}

export class Brush {
  constructor(canvas, width, height) {
    const style = getComputedStyle(canvas);
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    this.context = canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.textBaseline = "middle";
    this.family = style.fontFamily;
    this.colours = Object.fromEntries(
      COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]),
    );
    this.colours.hatched = hatched(this.context, this.colours.wait);
    this.narrow = width < 640;
    this.left = this.narrow ? 96 : 200;
    this.right = width - (this.narrow ? 56 : 84);
    [this.first, this.last] = shownSlices();
  }

  // Whole pixels, so that neighbouring cells leave no seam.
  x(time) {
    const share = Math.max(0, Math.min(1, (time - view.from) / (view.to - view.from)));
    return Math.round(this.left + share * (this.right - this.left));
  }

  time(x) {
    return view.from + ((x - this.left) / (this.right - this.left)) * (view.to - view.from);
  }

  box(colour, x, y, width, height, opacity = 1) {
    this.context.fillStyle = this.colours[colour];
    this.context.globalAlpha = Math.min(1, opacity);
    this.context.fillRect(x, y, width, height);
    this.context.globalAlpha = 1;
  }

  span(colour, from, to, y, height, opacity) {
    this.box(colour, this.x(from), y, this.x(to) - this.x(from), height, opacity);
  }

  cell(colour, slice, y, height, opacity) {
    this.span(colour, sliceStart(slice), sliceStart(slice + 1), y, height, opacity);
  }

  // Running, with waiting stacked on it, as bars that reach the row's height at the load `full`.
  bars({ run, wait }, full, y, height) {
    for (let slice = this.first; slice <= this.last; slice++) {
      const ran = Math.min(1, run[slice] / full) * height;
      const waited = Math.min(height - ran, (wait[slice] / full) * height);
      if (ran > 0) this.cell("run", slice, y + height - ran, ran);
      if (waited > 0) this.cell("hatched", slice, y + height - ran - waited, waited);
    }
  }

  // A row's ground. It is left blank where there are no samples, since that is not idleness.
  ground(y, height, from = job.from, to = Infinity) {
    for (const [first, last] of this.stretches((slice) => view.host.sampled[slice] > 0)) {
      const start = Math.max(from, sliceStart(first));
      const end = Math.min(to, sliceStart(last + 1));
      if (start < end) this.span("idle", start, end, y, height);
    }
  }

  // The unbroken stretches of slices in view that pass a test, as [first, last].
  stretches(test) {
    const found = [];
    for (let slice = this.first; slice <= this.last; slice++) {
      if (!test(slice)) continue;
      if (found.at(-1)?.[1] === slice - 1) found.at(-1)[1] = slice;
      else found.push([slice, slice]);
    }
    return found;
  }

  // Text is shortened to fit its room, or with `whole` left out.
  text(
    text,
    x,
    y,
    { colour = "muted", align = "left", bold = false, room = Infinity, whole = false } = {},
  ) {
    const { context } = this;
    context.font = `${bold ? "bold " : ""}${TEXT_SIZE}px ${this.family}`;
    context.fillStyle = this.colours[colour];
    context.textAlign = align;
    let shown = text;
    for (
      let keep = Math.min(text.length, 80);
      keep > 0 && context.measureText(shown).width > room;
    ) {
      shown = whole ? "" : `${text.slice(0, --keep)}…`;
    }
    context.fillText(shown, x, y + 0.5);
  }

  label(text, y, style = {}) {
    this.text(text, 10, y, { room: this.left - 18, ...style });
  }

  // The mean of some series over the time in view, at the right of a row.
  figure(loads, word, y) {
    const total = loads.reduce(
      (sum, series) => sum + mean(view.host, series, this.first, this.last),
      0,
    );
    const share = percent(Math.min(1, total / loads.length));
    this.text(this.narrow ? share : `${share} ${word}`, this.right + 8, y);
  }

  // Text on a patch of the page, which can be read over any bar.
  tag(text, x, y) {
    this.context.font = `${TEXT_SIZE}px ${this.family}`;
    this.box("card", x, y - 8, this.context.measureText(text).width + 10, 16, 0.85);
    this.text(text, x + 5, y, { colour: "ink" });
  }

  marks(events, y) {
    let drawn = -Infinity;
    for (const event of events) {
      const x = this.x(event.t);
      if (event.t < view.from || event.t > view.to || x - drawn < 4) continue;
      const shape = new Path2D(
        event.is_count ? `M${x} ${y}l5 5-5 5-5-5z` : `M${x - 5} ${y}h10l-5 9z`,
      );
      this.context.strokeStyle = this.colours.card;
      this.context.fillStyle = this.colours.ink;
      this.context.lineWidth = 2;
      this.context.stroke(shape);
      this.context.fill(shape);
      drawn = x;
    }
  }
}
