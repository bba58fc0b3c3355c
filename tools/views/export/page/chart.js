// A stack of rows over time, with a cursor that tells what is under it.
//
// row  { height, draw(brush, y), describe(slice, near)?, evidence? }; `near` says whether a time
//      is close to the cursor
import { Brush } from "./brush.js";
import { job, sliceAt, sliceStart } from "./job.js";
import { hideTooltip, showTooltip } from "./tooltip.js";
import { onChange, view } from "./view.js";
import { element } from "./words.js";

export class Chart {
  cursor = null; // { row, time }, where `row` is an index
  drag = null; // { from, to } in seconds

  constructor(frame, name, makeRows) {
    this.frame = frame;
    this.canvas = element("canvas", "");
    this.spacer = element("div", "", this.canvas);
    frame.classList.add("chart");
    frame.append(this.spacer);
    frame.setAttribute("role", "application");
    frame.setAttribute("aria-label", name);
    frame.addEventListener("scroll", () => this.draw());
    onChange(() => this.layOut(makeRows()));
  }

  layOut(rows) {
    let top = 0;
    for (const row of rows) {
      row.top = top;
      top += row.height;
    }
    this.rows = rows;
    if (!rows[this.cursor?.row]) this.cursor = null;
    this.spacer.style.height = `${top}px`;
    const evidence = rows.find((row) => row.evidence);
    if (evidence && this.finding !== view.finding) this.reveal(evidence);
    this.finding = view.finding;
    this.draw();
  }

  reveal(row) {
    const lowest = row.top + row.height - this.frame.clientHeight;
    this.frame.scrollTop = Math.max(lowest, Math.min(row.top, this.frame.scrollTop));
  }

  draw() {
    const { scrollTop, offsetWidth, clientHeight } = this.frame;
    const brush = new Brush(this.canvas, offsetWidth, clientHeight);
    this.brush = brush;
    for (const row of this.rows) {
      const y = row.top - scrollTop;
      if (y + row.height < 0 || y > clientHeight) continue;
      row.draw(brush, y);
      if (row.evidence) brush.box("problem", 0, y, 4, row.height);
    }
    const finding = job.findings[view.finding];
    if (finding && this.rows.some((row) => row.describe)) {
      brush.span("card", view.from, finding.from, 0, clientHeight, 0.6);
      brush.span("card", finding.to, view.to, 0, clientHeight, 0.6);
    }
    if (this.drag) brush.span("ink", this.drag.from, this.drag.to, 0, clientHeight, 0.2);
    if (this.cursor) {
      const row = this.rows[this.cursor.row];
      brush.box("ink", 0, row.top - scrollTop, brush.right, row.height, 0.07);
      brush.box("ink", brush.x(this.cursor.time), 0, 1, clientHeight);
    }
  }

  rowAt(y) {
    const at = y + this.frame.scrollTop;
    return this.rows.findIndex((row) => row.describe && at >= row.top && at < row.top + row.height);
  }

  point(cursor) {
    const row = this.rows[cursor?.row];
    this.cursor = row ? cursor : null;
    this.draw();
    if (!row) return hideTooltip();
    const { left, top } = this.canvas.getBoundingClientRect();
    const slice = sliceAt(cursor.time);
    const x = this.brush.x(cursor.time);
    const near = (time) =>
      (time >= sliceStart(slice) && time < sliceStart(slice + 1)) ||
      (time >= view.from && time <= view.to && Math.abs(this.brush.x(time) - x) <= 6);
    showTooltip(
      row.describe(slice, near),
      left + x,
      top + row.top - this.frame.scrollTop + row.height / 2,
    );
  }
}
