// Requests to the dashboard's own server.

import { byId, setText } from "./dom.js";

const latest = new Map();

/** Gives the answer, which may be a `problem`, or nothing if the same was asked again meanwhile. */
export async function ask(name, parameters) {
  latest.get(name)?.abort();
  const request = new AbortController();
  latest.set(name, request);
  try {
    const response = await fetch(`api/${name}?${new URLSearchParams(parameters)}`, { signal: request.signal });
    return await response.json();
  } catch {
    if (request.signal.aborted) return undefined;
    return { problem: "kfleet dashboard does not answer. If you start it again, open the new address that it prints." };
  }
}

export function showProblem(problem = "") {
  setText(byId("problem"), problem);
  byId("problem").hidden = !problem;
}
