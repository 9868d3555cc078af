// Connects the parts to the server. The open job is in the address, so links and Back work.

import { byId, clock, now, setState, setText } from "./dom.js";
import { JobPanel } from "./job.js";
import { showOverview } from "./overview.js";
import { onKeyed, Table } from "./table.js";

const RETRY_MILLISECONDS = 2000;
const SILENCE_MILLISECONDS = 5000;

let socket;
let overview;
let silence;
const panel = new JobPanel((message) => {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
});
const table = new Table((id) => (location.hash = id));

function connect() {
  socket = new WebSocket(`ws://${location.host}${location.pathname.replace(/[^/]*$/, "live")}`);
  socket.addEventListener("message", ({ data }) => receive(JSON.parse(data)));
  socket.addEventListener("close", () => {
    clearTimeout(silence);
    showProblem("Offline", "kfleet dashboard does not answer. If you start it again, open the new address that it prints.");
    setTimeout(connect, RETRY_MILLISECONDS);
  });
}

function receive(message) {
  expectMore();
  if (message.type === "alive") return showProblem("Out of date", overview?.problem);
  if (message.type !== "board") return panel.receive(message);
  if (message.overview) {
    overview = message.overview;
    const scope = overview.namespace ? `namespace ${overview.namespace}` : "all namespaces";
    setText(byId("scope"), `${overview.server} · ${scope}`);
    showProblem("Out of date", overview.problem);
    showOverview(overview);
  }
  if (message.first || message.jobs.length || message.gone.length) {
    table.update(message);
    panel.follow(table.jobs.get(panel.id), message.first);
    if (message.first) table.markOpened(panel.id);
  }
}

/** The server sends something every second, unless it is suspended or cut off. */
function expectMore() {
  clearTimeout(silence);
  const since = clock(now());
  silence = setTimeout(
    () => showProblem("Out of date", `kfleet dashboard has sent nothing since ${since}. If it is suspended, resume it with fg.`),
    SILENCE_MILLISECONDS,
  );
}

function showProblem(state, problem = "") {
  document.title = problem ? `kfleet (${state.toLowerCase()})` : "kfleet";
  document.body.classList.toggle("out-of-date", Boolean(problem));
  setState(byId("connection"), problem ? state : "Live", problem ? "bad" : "good");
  setText(byId("problem"), problem && `Jobs, logs, workers and quota may be out of date: ${problem}`);
  byId("problem").hidden = !problem;
}

function openFromAddress() {
  const id = location.hash.slice(1);
  table.writeAddress();
  panel.open(id);
  panel.follow(table.jobs.get(id));
  table.markOpened(id);
}

function close() {
  location.hash = "";
  byId("table").focus();
}

addEventListener("hashchange", openFromAddress);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === byId("filter")) return;
  if (event.key === "Escape") close();
  if (event.key === "/") {
    event.preventDefault();
    byId("filter").focus();
    byId("filter").select();
  }
});
byId("close").addEventListener("click", close);
onKeyed(byId("workers"), "click", (name) => table.filterBy(`worker:${name}`));
// Ages move on by themselves.
setInterval(() => {
  table.draw();
  if (overview) showOverview(overview);
}, 1000);
openFromAddress();
connect();
