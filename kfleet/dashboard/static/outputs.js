// Links to the output files of the job that is open.

import { ask } from "./ask.js";
import { byId, count, element, fill, withAttributes } from "./dom.js";

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

let shown = "";

function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${UNITS[power]}`;
}

/** Asks again only if the job or its state has changed. With no job, it shows nothing. */
export async function showOutputs(job) {
  const wanted = job ? `${job.uid} ${job.state}` : "";
  if (wanted === shown) return;
  shown = wanted;
  fill(byId("outputs"), []);
  if (!job?.hasOutputs) return;
  const names = { namespace: job.namespace, name: job.name, uid: job.uid };
  const answer = await ask("outputs", names);
  if (!answer || shown !== wanted) return;
  const { files = [], total, command, problem } = answer;
  const links = files.map(({ task, path, size: bytes }) => {
    const href = `api/output?${new URLSearchParams({ ...names, task, path })}`;
    const link = withAttributes(element("a", task ? `${task}/${path}` : path), { href, download: "" });
    return element("p", link, " ", element("span.muted", size(bytes)));
  });
  const rest = total > files.length ? `These are the first of ${count(total, "file")}. ` : "";
  const remark = problem ?? (total ? `${rest}To get them all: ${command}` : "The archive has none.");
  fill(byId("outputs"), [element("h3", "Outputs"), ...links, element("p.muted", remark)]);
}
