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
