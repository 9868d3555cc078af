// The charts of usage over time: one by team and one by worker, each with its totals.

import { ask, showProblem } from "./ask.js";
import { age, byId, element, fill, percent, withAttributes } from "./dom.js";

const DAY = 86_400_000;
const COLOURS = 7;
const REFRESH_MILLISECONDS = 60_000;
const TOTALS = { jobs: "Jobs", cpuHours: "CPU-hours", gibHours: "GiB-hours", gpuHours: "GPU-hours", cost: "Cost" };

let shown;
let hasChosenFigure = false;

const amount = (value) => value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
const nameOf = (series) => series.name || "the manager's cluster";

/** Every day or month of the period, so that one in which nothing ran is a gap. */
function stepsOf(days) {
  const today = new Date();
  if (days < 365) return Array.from({ length: days }, (_, place) => new Date(today - (days - 1 - place) * DAY).toISOString().slice(0, 10));
  const month = (back) => new Date(Date.UTC(today.getUTCFullYear(), today.getUTCMonth() - back));
  return Array.from({ length: 12 }, (_, place) => month(11 - place).toISOString().slice(0, 7));
}

async function load() {
  const steps = stepsOf(Number(byId("period").value));
  const answer = await ask("usage", { since: steps[0], step: steps[0].length === 7 ? "month" : "day" });
  if (!answer) return;
  showProblem(answer.problem);
  shown = { steps, team: answer.team ?? [], worker: answer.worker ?? [] };
  if (!hasChosenFigure) byId("figure").value = shown.team.some((series) => series.total.gpuHours) ? "gpuHours" : "cpuHours";
  draw();
}

function draw() {
  const { value: figure, selectedOptions: [{ text: title }] } = byId("figure");
  for (const grouping of shown ? ["team", "worker"] : []) {
    const series = shown[grouping].toSorted((one, other) => other.total[figure] - one.total[figure]);
    const content = series.length ? [chart(series, shown.steps, figure, title), totals(series, grouping)] : [element("p.muted", "Nothing has run in this time.")];
    fill(byId(grouping), [element("h3", `${title} by ${grouping}`), ...content]);
  }
}

/** The largest few have a colour each, and all the others share one. */
function chart(series, steps, figure, title) {
  const sum = (some, step) => some.reduce((total, one) => total + (one.steps[step]?.[figure] ?? 0), 0);
  const groups = series.slice(0, COLOURS).map((one) => [nameOf(one), [one]]);
  if (series.length > COLOURS) groups.push([`${series.length - COLOURS} others`, series.slice(COLOURS)]);
  const highest = Math.max(...steps.map((step) => sum(series, step)));
  const stacks = steps.map((step) => {
    const parts = groups.map(([name, some], place) => {
      const value = sum(some, step);
      if (!value) return null;
      const part = withAttributes(element(`div.series-${place}`), { title: `${name}, ${step}: ${amount(value)}` });
      part.style.height = percent(value / highest);
      return part;
    });
    return element("div.stack", parts);
  });
  const label = `${title} from ${steps[0]} to ${steps.at(-1)}, at most ${amount(highest)}. The table has the totals.`;
  return element(
    "div.chart",
    element("div.scale.muted", [highest, highest / 2, 0].map((value) => element("span", amount(value)))),
    withAttributes(element("div.plot", stacks), { role: "img", "aria-label": label }),
    element("div.axis.muted", [0, steps.length >> 1, steps.length - 1].map((place) => element("span", steps[place]))),
  );
}

function totals(series, grouping) {
  const titles = [grouping === "team" ? "Team" : "Worker", ...Object.values(TOTALS), "Mean wait"];
  const rows = series.map((one, place) => {
    const filter = `${grouping === "team" ? "namespace" : "worker"}:${one.name}`;
    const name = one.name ? withAttributes(element("a", one.name), { href: `history.html?${new URLSearchParams({ filter })}` }) : nameOf(one);
    return element(
      "tr",
      element("td", element(`span.swatch.series-${Math.min(place, COLOURS)}`), name),
      Object.keys(TOTALS).map((figure) => element("td", amount(one.total[figure]))),
      element("td", one.total.jobs > 0 && age(one.total.meanWaitSeconds)),
    );
  });
  const head = element("thead", element("tr", titles.map((title) => element("th", title))));
  return element("div.scrolls", element("table", head, element("tbody", rows)));
}

byId("period").addEventListener("change", load);
byId("figure").addEventListener("change", () => {
  hasChosenFigure = true;
  draw();
});
setInterval(load, REFRESH_MILLISECONDS);
load();
