// Why a job is in its state, and its timeline, which stands in for the list of attempts.

import { age, byId, clock, element, fill, now, percent, withAttributes } from "./dom.js";

export function showWhy(why) {
  const list = (title, lines) =>
    lines.length > 0 && element("div", element("h3", title), element("ul", lines.map((line) => element("li", line))));
  fill(byId("why"), why ? [
    element("p.headline", why.headline),
    ...why.details.map((line) => element("p", line)),
    list("Each worker's reason", Object.entries(why.workers).map((pair) => pair.join(": "))),
    list("What would help", why.advice),
  ] : []);
}

export function showTimeline(spans) {
  if (!spans.length) return fill(byId("timeline"), []);
  const endOf = (span) => Math.max(span.start, span.end ?? now());
  const [start, end] = [spans[0].start, Math.max(...spans.map(endOf))];
  const length = Math.max(end - start, 1);
  const mark = (span) => {
    const made = withAttributes(element(`span.mark.${span.look}`), { title: span.text });
    // A race may take milliseconds in a job of days, and still has to be seen.
    made.style.left = `min(${percent((span.start - start) / length)}, 100% - 6px)`;
    made.style.width = percent((endOf(span) - span.start) / length);
    return made;
  };
  const rows = [...new Set(spans.map((span) => span.row))].flatMap((row) => [
    element("span.label", row),
    element("div.timeline-row", spans.filter((span) => span.row === row).map(mark)),
  ]);
  const lasts = spans.some((span) => span.end === null);
  const axis = element("div.axis.muted", element("span", clock(start)), element("span", lasts ? "now" : clock(end)));
  const entry = (span) => element(
    "li",
    element("time.muted", clock(span.start)),
    element(`span.mark.${span.look}`),
    element("span", element("b", span.row), " ", span.text),
    element("span.muted", age(endOf(span) - span.start)),
  );
  fill(byId("timeline"), [
    withAttributes(element("div.timeline-rows", rows, axis), { "aria-hidden": true }),
    element("ol", spans.map(entry)),
  ]);
}
