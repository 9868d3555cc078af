// The panel of the one job that is open, with its logs.

import { byId, count, element, fill, now, setState, setText, toneOf } from "./dom.js";
import { Log } from "./log.js";
import { showOutputs } from "./outputs.js";
import { showTimeline, showWhy } from "./story.js";

export class JobPanel {
  id = "";
  #uid = "";
  #serial = 0;
  #log = new Log();
  #job;
  #wasDeleted = false;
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
    this.#job = this.#details = undefined;
    this.#wasDeleted = false;
    byId("job").hidden = !id;
    byId("log-choice").reset();
    setText(byId("job-name"), id.split("/").at(-1));
    showWhy(undefined);
    showTimeline([]);
    this.#drawChoices({ attempts: [], containers: [], several: false });
    this.#clearLog("");
    this.#send({ job: null, serial: this.#serial });
  }

  /** Takes the job's row, if it has one. A job that is submitted again is asked for again. */
  follow(job, reconnected) {
    if (this.#job && !job) this.#showDeleted();
    this.#job = job;
    setState(byId("job-state"), job?.state ?? (this.#wasDeleted ? "Deleted" : "Not found"), toneOf(job?.state));
    this.#drawFacts();
    showOutputs(job);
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
    if (message.type === "log") return this.#log.add(message);
    if (!this.#job) return;
    this.#details = message;
    showWhy(message.why);
    showTimeline(message.timeline);
    this.#drawChoices(message);
    this.#drawFacts();
  }

  /** What was going on has ended now, as far as this page can know. */
  #showDeleted() {
    this.#wasDeleted = true;
    const headline = `Job ${this.#job.name} was deleted.`;
    showWhy({ headline, details: [], workers: {}, advice: [] });
    const closed = { end: now(), look: "stopped", text: "Until the job was deleted" };
    showTimeline((this.#details?.timeline ?? []).map((span) => (span.end === null ? { ...span, ...closed } : span)));
    this.#details = undefined;
  }

  #drawFacts() {
    const job = this.#job;
    const absent = this.#wasDeleted ? "" : "It was deleted, or you may not see it.";
    const facts = job && [
      `${job.kind} in ${job.namespace}`,
      `queue ${job.queue}`,
      this.#details && count(this.#details.pods, "pod"),
      job.priority && `priority ${job.priority}`,
    ];
    setText(byId("job-facts"), facts?.filter(Boolean).join(" · ") ?? absent);
  }

  #drawChoices({ attempts, containers, several }) {
    offer(byId("attempt"), "latest", attempts);
    offer(byId("container"), "default", containers);
    for (const id of ["index", "all-pods"]) byId(id).parentElement.hidden = !several;
  }

  #clearLog(placeholder) {
    this.#serial += 1;
    this.#log.clear(placeholder);
  }
}

function offer(select, usual, values) {
  const option = (text, value) => Object.assign(element("option", text), { value });
  fill(select, [option(usual, ""), ...values.map((value) => option(value, value))]);
  select.parentElement.hidden = values.length < 2;
}
