// The panel of the one job that is open, with its logs.

import { byId, count, element, fill, plain, setState, setText, toneOf } from "./dom.js";
import { showTimeline, showWhy } from "./story.js";

const MAX_LOG_CHARACTERS = 300_000;

export class JobPanel {
  id = "";
  #uid = "";
  #serial = 0;
  #logLength = 0;
  #job;
  #details;
  #send;

  constructor(send) {
    this.#send = send;
    byId("log-choice").addEventListener("change", () => this.ask());
    byId("log-choice").addEventListener("submit", (event) => event.preventDefault());
  }

  /** An empty `id` closes the panel. */
  open(id) {
    this.id = id;
    this.#uid = "";
    this.#details = undefined;
    byId("job").hidden = !id;
    byId("log-choice").reset();
    setText(byId("job-name"), id.split("/").at(-1));
    showWhy(undefined);
    showTimeline([]);
    this.#drawChoices({ attempts: [], containers: [], pods: 1 });
    this.#clearLog("");
    this.#send({ job: null, serial: this.#serial });
  }

  /** Takes the job's row, if it has one. A job that is submitted again is asked for again. */
  follow(job, reconnected) {
    this.#job = job;
    setState(byId("job-state"), job?.state ?? "Not found", toneOf(job?.state));
    this.#drawFacts();
    const uid = job?.uid ?? "";
    const isNew = reconnected || uid !== this.#uid;
    this.#uid = uid;
    if (job && isNew) this.ask();
  }

  ask() {
    if (!this.#uid || !byId("log-choice").reportValidity()) return;
    this.#clearLog("No output yet.");
    this.#send({
      job: this.id.split("/"),
      serial: this.#serial,
      attempt: Number(byId("attempt").value),
      container: byId("container").value,
      index: byId("index").value === "" ? null : byId("index").valueAsNumber,
      all_pods: byId("all-pods").checked,
    });
  }

  receive(message) {
    if (message.serial !== this.#serial) return;
    if (message.type === "log") return this.#addLog(message);
    this.#details = message;
    showWhy(message.why);
    showTimeline(message.timeline);
    this.#drawChoices(message);
    this.#drawFacts();
  }

  #drawFacts() {
    const job = this.#job;
    const facts = job && [
      `${job.kind} in ${job.namespace}`,
      `queue ${job.queue}`,
      this.#details && count(this.#details.pods, "pod"),
      job.priority && `priority ${job.priority}`,
    ];
    setText(byId("job-facts"), facts?.filter(Boolean).join(" · ") ?? "It was deleted, or you may not see it.");
  }

  #drawChoices({ attempts, containers, pods }) {
    offer(byId("attempt"), "latest", attempts);
    offer(byId("container"), "default", containers);
    for (const id of ["index", "all-pods"]) byId(id).parentElement.hidden = pods < 2;
  }

  #clearLog(placeholder) {
    this.#serial += 1;
    this.#logLength = 0;
    byId("log").replaceChildren();
    byId("log").dataset.placeholder = placeholder;
    setText(byId("log-note"), "");
  }

  #addLog({ text, note, ended }) {
    const log = byId("log");
    if (note) setText(byId("log-note"), note);
    if (ended) log.dataset.placeholder = "No output.";
    if (!text) return;
    const atEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 20;
    // A progress bar redraws its line after a carriage return; only its last form is shown.
    const lines = text.split("\n").map((line) => line.split("\r").findLast(Boolean) ?? "");
    log.append(plain(lines.join("\n")));
    this.#logLength += log.lastChild.length;
    while (this.#logLength > MAX_LOG_CHARACTERS && log.childNodes.length > 1) {
      this.#logLength -= log.firstChild.length;
      log.firstChild.remove();
    }
    if (atEnd) log.scrollTop = log.scrollHeight;
  }
}

function offer(select, usual, values) {
  const option = (text, value) => Object.assign(element("option", text), { value });
  fill(select, [option(usual, ""), ...values.map((value) => option(value, value))]);
  select.parentElement.hidden = values.length < 2;
}
