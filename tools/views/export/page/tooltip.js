// The one tooltip, which screen readers announce too.
import { byId, element } from "./words.js";

const tooltip = byId("tooltip");

export function hideTooltip() {
  tooltip.hidden = true;
}

// Shows lines beside a point of the window, on whichever side has room.
export function showTooltip(lines, x, y) {
  const gap = 14;
  const beside = (at, size, room) =>
    Math.max(0, at + gap + size < room ? at + gap : at - gap - size);
  tooltip.replaceChildren(...lines.map((line) => element("div", "", line)));
  tooltip.hidden = lines.length === 0;
  tooltip.style.left = `${beside(x, tooltip.offsetWidth, innerWidth)}px`;
  tooltip.style.top = `${beside(y, tooltip.offsetHeight, innerHeight)}px`;
}
