// Connects the parts to the server. The open job is in the address, so links and Back work.

import { byId, setState, setText } from "./dom.js";
import { JobPanel } from "./job.js";
import { showOverview } from "./overview.js";
import { onKeyed, Table } from "./table.js";

const RETRY_MILLISECONDS = 2000;

let socket;
let overview;
const panel = new JobPanel((message) => {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
});
const table = new Table((id) => (location.hash = id));

function connect() {
  socket = new WebSocket(`ws://${location.host}${location.pathname.replace(/[^/]*$/, "live")}`);
  socket.addEventListener("message", ({ data }) => receive(JSON.parse(data)));
  socket.addEventListener("close", () => {
    showProblem("Offline", "kfleet dashboard does not answer. If you start it again, open the new address that it prints.");
    setTimeout(connect, RETRY_MILLISECONDS);
  });
}

function receive(message) {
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

function showProblem(state, problem) {
  setState(byId("connection"), problem ? state : "Live", problem ? "bad" : "good");
  setText(byId("problem"), problem && `What you see may be out of date: ${problem}`);
  byId("problem").hidden = !problem;
}

function openFromAddress() {
  const id = location.hash.slice(1);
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
