// What the page is doing, and how far the server is with a download or an index.

import { getJson, pause } from "./api.js";
import { $, element } from "./dom.js";

const SHOWN_MS = 5000;
const POLL_MS = 700;

let lasting = "";
let timer;

// A passing message gives way to the lasting one again.
export function tell(message) {
  $("status").textContent = message;
  clearTimeout(timer);
  timer = setTimeout(() => ($("status").textContent = lasting), SHOWN_MS);
}

export function setLasting(message) {
  $("status").textContent = lasting = message;
}

export async function withProgress(place, work) {
  let ended = false;
  (async () => {
    for (await pause(POLL_MS); !ended; await pause(POLL_MS)) {
      const { label, done, total } = await getJson("/api/progress").catch(() => ({}));
      if (ended) break;
      const bar = element("progress", { ariaLabel: label, ...(total && { max: total, value: done }) });
      place.replaceChildren(...(label ? [total ? `${label}: ${done} of ${total}` : label, bar] : []));
    }
  })();
  try {
    return await work;
  } finally {
    ended = true;
    place.replaceChildren();
  }
}
