// Requests to the project's part of the REST API.

const PATIENCE_MS = 15_000;

/** A failed request. Its status is 0 when no answer came. */
export class Problem extends Error {
  constructor(status, body) {
    super(body.detail ?? `The server answered with status ${status}.`);
    this.status = status;
    this.body = body;
  }
}

/** The server treats a session of anyone but `user` as signed out. Hex carries any name in a header. */
export function connect(base, user) {
  const hex = Array.from(new TextEncoder().encode(user), (byte) => byte.toString(16).padStart(2, "0")).join("");
  return async function request(method, path, body) {
    let response;
    try {
      response = await fetch(base + path, {
        method,
        headers: { "Skimcoat-User": hex, ...(body && { "Content-Type": "application/json" }) },
        body: JSON.stringify(body),
        cache: "no-store",
        // A proxy's redirect to its own sign-in page must not pass for the server's answer.
        redirect: "error",
        signal: AbortSignal.timeout(PATIENCE_MS),
      });
      if (response.ok) return response.status === 204 ? null : await response.json();
    } catch {
      throw new Problem(0, { detail: "The server cannot be reached." });
    }
    throw new Problem(response.status, await response.json().catch(() => ({})));
  };
}
