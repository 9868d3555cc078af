// The workers, the quota tree and the budgets.

import { age, byId, count, element, fill, now, percent, withAttributes } from "./dom.js";

export function showOverview({ workers, quota, budgets }) {
  fill(byId("workers"), entries(workers, worker, "workers"));
  fill(byId("quota"), entries(quota, quotaNode, "queues"));
  byId("budgets-title").hidden = !budgets?.length;
  fill(byId("budgets"), (budgets ?? []).map(budget));
}

function entries(items, build, what) {
  if (items?.length) return items.map(build);
  return [element("p.muted", items ? `There are no ${what}.` : `You may not list the ${what}.`)];
}

function worker(each) {
  const name = withAttributes(element("button.name", each.name), {
    type: "button",
    title: "Show its jobs",
    "data-key": each.name,
  });
  const since = !each.active && each.since && `for ${age(now() - each.since)}`;
  const tone = each.active ? (each.state === "Active" ? "good" : "warn") : "bad";
  const facts = [since, each.jobs !== null && count(each.jobs, "job"), ...each.facts];
  return element(
    each.active ? "article.card" : "article.card.stale",
    element("div.title", name, element(`span.state.${tone}`, each.state)),
    element("p.muted", facts.filter(Boolean).join(" · ")),
    each.notes.map((note) => element("p.note", note)),
    each.bars.map(bar),
  );
}

function quotaNode(each) {
  // A job that holds quota here still waits, until a worker or another admission check takes it.
  const waiting = each.pending + Math.max(0, each.reserving - each.admitted);
  const jobs = each.pending === null ? "" : `${each.admitted} admitted · ${waiting} waiting`;
  const node = element(
    each.depth ? "article.node.member" : "article.node",
    element("div.title", element("span.name", each.name), element("span.muted", jobs || each.kind)),
    each.problem && element("p.note", each.problem),
    each.bars.map(bar),
  );
  node.style.setProperty("--depth", Math.min(each.depth, 6));
  return withAttributes(node, { "aria-label": `${each.kind} ${each.name}, level ${each.depth + 1}` });
}

function budget(each) {
  const tone = each.state === "Spent" ? "bad" : "warn";
  return element(
    "article.card",
    element("div.title", element("span.name", each.name), each.state && element(`span.state.${tone}`, each.state)),
    element("p.muted", each.facts.filter(Boolean).join(" · ")),
    each.bars.map(bar),
  );
}

function bar({ label, text, remark, parts }) {
  const track = parts && element("div.track", Object.entries(parts).map(([name, fraction]) => {
    const part = element(`span.${name}`);
    part.style.width = percent(fraction);
    return part;
  }));
  return element(
    "div.bar",
    element("span.label", label),
    element("span.figures", remark && element("span.remark", remark), text),
    track && withAttributes(track, { "aria-hidden": true }),
  );
}
