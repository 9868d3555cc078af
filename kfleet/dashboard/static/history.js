// The page of past jobs. The filter and the open job are in the address, so links and Back work.

import { ask, showProblem } from "./ask.js";
import { age, byId, clock, count, element, fill, now, setState, setText, toneOf, withAttributes } from "./dom.js";
import { showOutputs } from "./outputs.js";
import { showLog } from "./past_log.js";
import { showWhy } from "./story.js";

const TYPING_MILLISECONDS = 200;
const seconds = (time) => Date.parse(time) / 1000;
const COLUMNS = {
  Name: (job) => withAttributes(element("a.name-cell", job.name), { href: `#${job.namespace}/${job.uid}` }),
  Namespace: (job) => job.namespace,
  State: (job) => element(`span.state.${toneOf(job.state)}`, job.state),
  User: (job) => job.user,
  Queue: (job) => job.queue,
  Worker: (job) => job.worker,
  Submitted: (job) => clock(seconds(job.submitted)),
  Elapsed: (job) => job.started && age((job.ended ? seconds(job.ended) : now()) - seconds(job.started)),
  Cost: (job) => job.cost > 0 && job.cost.toFixed(2),
};

let pages = 1;
let typing;

async function list() {
  const filter = byId("filter").value;
  const address = new URL(location);
  address.search = new URLSearchParams(filter ? { filter } : {});
  history.replaceState(null, "", address);
  const answer = await ask("history", { filter, pages });
  if (!answer) return;
  const { jobs = [], more = false, problem } = answer;
  showProblem(problem);
  const rows = jobs.map((job) => element("tr", Object.values(COLUMNS).map((cell) => element("td", cell(job)))));
  fill(byId("records").tBodies[0], rows);
  setText(byId("count"), problem ? "" : `${more ? "The latest " : ""}${count(jobs.length, "job")}`);
  byId("more").hidden = !more;
}

async function open() {
  const [namespace, uid] = location.hash.slice(1).split("/");
  byId("record").hidden = !uid;
  show({});
  if (!uid) return;
  const answer = await ask("job", { namespace, uid });
  if (answer) show(answer);
}

function show({ job, why, problem }) {
  setText(byId("job-name"), job ? `${job.name}@${job.uid.slice(0, 8)}` : "");
  setState(byId("job-state"), job?.state ?? "", toneOf(job?.state));
  showWhy(problem ? { headline: problem, details: [], workers: {}, advice: [] } : why);
  const attempts = why?.attempts ?? [];
  fill(byId("attempts"), attempts.length ? [element("h3", "Attempts"), ...attempts.map((line) => element("p", line))] : []);
  showOutputs(job);
  showLog(job);
}

fill(byId("records").tHead, [element("tr", Object.keys(COLUMNS).map((title) => element("th", title)))]);
byId("filter").value = new URLSearchParams(location.search).get("filter") ?? "";
byId("filter").addEventListener("input", () => {
  pages = 1;
  clearTimeout(typing);
  typing = setTimeout(list, TYPING_MILLISECONDS);
});
byId("more").addEventListener("click", () => {
  pages += 1;
  list();
});
byId("close").addEventListener("click", () => (location.hash = ""));
addEventListener("hashchange", open);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === byId("filter")) return;
  if (event.key === "Escape") location.hash = "";
  if (event.key === "/") {
    event.preventDefault();
    byId("filter").focus();
    byId("filter").select();
  }
});
list();
open();
