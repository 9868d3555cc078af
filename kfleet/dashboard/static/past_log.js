// The end of the log of the job that is open on the History page.

import { ask } from "./ask.js";
import { byId, element, withAttributes } from "./dom.js";
import { Log } from "./log.js";

const choices = {
  attempt: withAttributes(element("input"), { id: "attempt", type: "number", min: 1, max: 9999, placeholder: "last" }),
  index: withAttributes(element("input"), { id: "index", type: "number", min: 0, max: 99999 }),
};
const section = element(
  "div",
  withAttributes(
    element("form", element("h3", "Logs"), element("label", "Attempt ", choices.attempt), element("label", "Index ", choices.index)),
    { id: "log-choice" },
  ),
  withAttributes(element("p"), { id: "log-problem", role: "status" }),
  withAttributes(element("pre"), { id: "log", role: "region", "aria-label": "Logs", tabindex: 0 }),
);
byId("record").append(withAttributes(section, { id: "logs" }));

const log = new Log();
let shown;

export function showLog(job) {
  shown = job;
  section.hidden = !job;
  for (const input of Object.values(choices)) input.value = "";
  if (job) read();
}

async function read() {
  const job = shown;
  const chosen = Object.entries(choices).flatMap(([name, { value }]) => (value ? [[name, value]] : []));
  log.clear("Reading…");
  const answer = await ask("log", { namespace: job.namespace, uid: job.uid, ...Object.fromEntries(chosen) });
  if (answer && shown === job) log.add({ parts: [], ...answer, ended: true });
}

section.addEventListener("change", read);
