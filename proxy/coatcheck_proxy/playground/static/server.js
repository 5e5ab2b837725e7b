// Requests to the proxy. The key is only ever in memory and in the Authorization header.

const PATIENCE_SECONDS = 60;
let underWay = new AbortController();

/** An error whose message is for the user. */
export class Problem extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const cancel = () => underWay.abort();

export async function ask(key, route, body) {
  // A slow answer to an earlier choice must not replace a later one.
  cancel();
  const request = (underWay = new AbortController());
  const late = new Problem(`Coatcheck did not answer within ${PATIENCE_SECONDS} seconds. Try again.`);
  const timer = setTimeout(() => request.abort(late), PATIENCE_SECONDS * 1000);
  let response, answer;
  try {
    response = await fetch(`inspector/${route}`, {
      method: body ? "POST" : "GET",
      headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
      body: body && JSON.stringify(body),
      signal: request.signal,
    });
    answer = await response.json();
  } catch {
    throw request.signal.reason ?? new Problem("Coatcheck did not answer. Is it still running?");
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return answer;
  throw new Problem(answer?.error?.message ?? `The server answered with HTTP ${response.status}.`, response.status);
}
