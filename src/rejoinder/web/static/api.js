// Requests to the server that gave this page.

export const RETRY_MS = 2000;

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// The server's reason, or ours if there was no answer, in which case the status is 0.
export class Failure extends Error {
  constructor(message = "The server did not answer. Is it still running?", status = 0) {
    super(message);
    this.status = status;
  }

  // The same request would be refused again.
  get isFinal() {
    return this.status >= 400 && this.status < 500;
  }
}

export async function request(url, options = {}) {
  const headers = { Accept: "application/json", ...options.headers };
  const response = await fetch(url, { ...options, headers }).catch(() => null);
  if (response?.ok) return response;
  const answer = await response?.json().catch(() => null);
  throw new Failure(answer?.error, response?.status);
}

export const getJson = async (url) => (await request(url)).json();

// Half of a surrogate pair is not text, and the server would refuse the whole request.
const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);

export function sendJson(url, content, options = {}) {
  const body = JSON.stringify(content, wellFormed);
  return request(url, { method: "POST", headers: { "Content-Type": "application/json" }, body, ...options });
}

export async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  try {
    for (;;) {
      const { value, done } = await reader.read().catch(() => ({ done: true }));
      if (done) return;
      const lines = (rest + value).split("\n");
      rest = lines.pop();
      yield* lines.map((line) => JSON.parse(line));
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

// Runs `task` once at a time. However many calls come meanwhile, they are one more run, and the
// task can ask whether it has been overtaken. So quick edits never queue up on the server.
export function latestOnly(task) {
  let calls = 0;
  let running = false;
  return async () => {
    calls++;
    if (running) return;
    running = true;
    try {
      for (let served = 0; served !== calls; ) {
        served = calls;
        await task(() => served !== calls);
      }
    } finally {
      running = false;
    }
  };
}
