// The machine's sockets, nodes and cores, each CPU coloured by its load in the time in view.
import { cpuLines } from "./cpus.js";
import { groupBy, isQueue, mean, otherLoad } from "./job.js";
import { hideTooltip, showTooltip } from "./tooltip.js";
import { shownSlices, view } from "./view.js";
import { byId, counted, cpuList, element, percent } from "./words.js";

function cpuTile(host, cpu) {
  const slices = shownSlices();
  const [run, wait, busy] = [cpu.run, cpu.wait, cpu.busy].map((series) =>
    mean(host, series, ...slices),
  );
  const other = otherLoad(busy, run);
  const lines = [`CPU ${cpu.id}`, ...cpuLines(host, cpu, ...slices)];
  const tile = element("div", "cpu", cpu.id);
  tile.style.setProperty("--shade", other > run ? "var(--other)" : "var(--run)");
  tile.style.setProperty("--load", percent(Math.min(1, Math.max(run, other))));
  tile.classList.toggle("strong", run > 0.7);
  tile.classList.toggle("wait", isQueue(run, wait));
  tile.classList.toggle("barred", !cpu.allowed);
  tile.setAttribute("role", "img");
  tile.setAttribute("aria-label", lines.join(". "));
  tile.addEventListener("pointermove", (event) => showTooltip(lines, event.clientX, event.clientY));
  tile.addEventListener("pointerleave", hideTooltip);
  return tile;
}

function boxes(host, cpus, [level, ...lower]) {
  if (!level) return cpus.map((cpu) => cpuTile(host, cpu));
  return [...groupBy(cpus, (cpu) => cpu[level])].map(([number, members]) => {
    const title = { socket: `Socket ${number}`, node: `NUMA node ${number}` }[level];
    return element(
      "div",
      level,
      title ? element("b", "", title) : "",
      ...boxes(host, members, lower),
    );
  });
}

function machineFacts(host) {
  const allowed = host.cpus.filter((cpu) => cpu.allowed).map((cpu) => cpu.id);
  const cores = new Set(host.cpus.map((cpu) => cpu.core)).size;
  const facts = [
    host.name,
    host.processor,
    `${counted(host.cpus.length, "CPU")} in ${counted(cores, "core")}`,
  ];
  if (allowed.length < host.cpus.length) facts.push(`the job may use CPU ${cpuList(allowed)}`);
  if (host.quota !== null) facts.push(`a quota of ${counted(host.quota, "CPU")}`);
  return [...facts.filter(Boolean), "coloured by load in the time shown above"].join(" · ");
}

export function showMachine() {
  const { host } = view;
  byId("machine-facts").textContent = host.cpus.length
    ? machineFacts(host)
    : "The trace does not describe it.";
  byId("machine").replaceChildren(...boxes(host, host.cpus, ["socket", "node", "core"]));
}
