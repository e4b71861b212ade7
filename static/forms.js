// Sends every form that posts, and stays on the page if it is refused, so that nothing typed is lost.
// It also keeps error answers out of htmx's swaps, so that a poller outlives them.

const UNCONFIRMED = "The server did not answer, so this may not have been done. It is safe to send it again.";
const TOO_LARGE = "A proxy in front of Skimcoat refused this as too large. Ask your administrator to raise its limit.";
const OUT_OF_DATE = "The server does not answer, so this page may be out of date. Trying again…";
const OUTDATED_PAGE = [404, 409];
const LEAVING_MS = 5000;
const notices = document.getElementById("notices");
// Addresses, since a poller may replace a form between two clicks.
const sending = new Set();

function notice(message, kind) {
  return Object.assign(document.createElement("p"), { className: `notice error ${kind}`, role: "alert", textContent: message });
}

/** The message in one of our error answers. A proxy's has none. */
function messageIn(html) {
  return new DOMParser().parseFromString(html ?? "", "text/html").querySelector("[role=alert]")?.textContent;
}

function refuse(form, status, html) {
  const message = messageIn(html) ?? (status === 413 ? TOO_LARGE : UNCONFIRMED);
  const refusal = notice(message, "refusal");
  if (form.isConnected && form.querySelector("input:not([type=hidden]), select, textarea")) {
    form.append(refusal);
    refusal.scrollIntoView({ block: "nearest" });
  } else if (OUTDATED_PAGE.includes(status)) {
    // A lone button has nothing typed to keep, so the page is brought up to date.
    sessionStorage.refusal = message;
    location.reload();
  } else {
    notices.append(refusal);
  }
}

function clearNotices() {
  notices.replaceChildren();
  for (const refusal of document.querySelectorAll(".refusal")) refusal.remove();
}

function go(address) {
  const next = new URL(address, location);
  const onlyScrolls = next.hash && next.pathname === location.pathname && next.search === location.search;
  location.assign(next);
  if (onlyScrolls) location.reload();
}

async function send(form, submitter) {
  const fields = new FormData(form, submitter);
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
  const address = submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;
  const release = () => {
    sending.delete(address);
    form.ariaBusy = null;
  };
  if (sending.has(address)) return;
  sending.add(address);
  form.ariaBusy = "true";
  clearNotices();
  try {
    const answer = await fetch(address, { method: "POST", body, headers: { "Skimcoat-Form": "true" } });
    if (answer.status === 204) {
      // The page stays if the person stops the next one from loading.
      setTimeout(release, LEAVING_MS);
      return go(answer.headers.get("Location"));
    }
    refuse(form, answer.status, await answer.text());
  } catch {
    refuse(form);
  }
  release();
}

function askFirst(event) {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (!question || confirm(question)) return;
  event.preventDefault();
  event.stopPropagation();
}

document.addEventListener("submit", askFirst, { capture: true });

addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || (submitter?.formMethod || form.getAttribute("method")) !== "post") return;
  event.preventDefault();
  send(form, submitter);
});

function reportFailure({ request, response, text, sourceElement }) {
  if (request.method === "POST") {
    clearNotices();
    refuse(sourceElement.closest("form"), response?.status, text);
  } else if (!notices.querySelector(".unanswered")) {
    notices.append(notice(response?.status < 500 ? (messageIn(text) ?? OUT_OF_DATE) : OUT_OF_DATE, "unanswered"));
  }
}

document.addEventListener("htmx:error", ({ detail }) => detail.ctx && reportFailure(detail.ctx));

document.addEventListener("htmx:after:request", (event) => {
  const { ctx } = event.detail;
  if (ctx.response.status >= 400) {
    event.preventDefault();
    reportFailure(ctx);
  } else if (ctx.request.method === "POST") {
    clearNotices();
  } else {
    notices.querySelector(".unanswered")?.remove();
  }
});

if (sessionStorage.refusal) notices.append(notice(sessionStorage.refusal, "refusal"));
delete sessionStorage.refusal;
