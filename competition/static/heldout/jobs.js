// Continues an htmx request whose work is still in a worker: shows the progress, and asks for the response again.

const POLL_MILLISECONDS = 500;
const RETRY_MILLISECONDS = 2000;
const TRANSIENT_STATUSES = [429, 502, 503, 504];
// The jobs that are being polled, by the element that made the request.
const pendingJobs = new WeakMap();

// Returns the element that shows the messages for `source`: a placeholder itself, or else a notice below it.
function getJobNotice(source) {
  if (source.matches(".loading")) return source;
  if (!source.nextElementSibling?.matches("[data-job-notice]"))
    source.insertAdjacentHTML("afterend", '<p class="notice" role="status" data-job-notice></p>');
  return source.nextElementSibling;
}

function schedulePoll(source, delayMilliseconds) {
  const job = pendingJobs.get(source);
  setTimeout(() => {
    if (!job || pendingJobs.get(source) !== job || !source.isConnected) return;
    // The listeners below handle a poll that fails or is aborted.
    htmx.ajax("GET", job.url, { source }).catch(() => {});
  }, delayMilliseconds);
}

function showFailure(source, message) {
  stopPolling(source);
  const notice = getJobNotice(source);
  notice.textContent = message;
  notice.classList.remove("loading");
  notice.classList.add("error");
}

function stopPolling(source) {
  const job = pendingJobs.get(source);
  if (job) history.replaceState(null, "", job.pageUrl);
  pendingJobs.delete(source);
  if (source.nextElementSibling?.matches("[data-job-notice]")) source.nextElementSibling.remove();
}

document.addEventListener("job-pending", ({ target: source, detail }) => {
  const notice = getJobNotice(source);
  notice.innerHTML = detail.progress;
  if (!pendingJobs.has(source) && notice !== source) notice.scrollIntoView({ block: "nearest" });
  const job = { url: detail.url, pageUrl: pendingJobs.get(source)?.pageUrl ?? location.href };
  pendingJobs.set(source, job);
  // A form's response is a whole page, which a reload can show.
  if (source.matches("form")) history.replaceState(null, "", job.url);
  schedulePoll(source, POLL_MILLISECONDS);
});

document.addEventListener("job-failed", ({ target, detail }) => showFailure(target, detail.message));

document.addEventListener("htmx:configRequest", ({ detail }) => {
  const job = pendingJobs.get(detail.elt);
  // A poll uses neither the form's values nor its last button's `formaction`. A user's request replaces the job.
  if (job && !detail.triggeringEvent) Object.assign(detail, { path: job.url, parameters: new FormData(), errors: [] });
  else stopPolling(detail.elt);
});

// A form drops a submit while it has a request in flight, which must not happen for a mere poll.
document.addEventListener(
  "submit",
  ({ target: form }) => pendingJobs.has(form) && htmx.trigger(form, "htmx:abort"),
  { capture: true },
);

document.addEventListener("htmx:beforeOnLoad", (event) => {
  const { elt: source, xhr } = event.detail;
  if (!pendingJobs.has(source) || xhr.status === 202) return;
  if (xhr.status < 400 || xhr.getResponseHeader("HX-Trigger")) return stopPolling(source);
  event.preventDefault();
  if (TRANSIENT_STATUSES.includes(xhr.status) && !xhr.getResponseHeader("Job-Finished")) schedulePoll(source, RETRY_MILLISECONDS);
  else showFailure(source, `The server answered with error ${xhr.status}. Reload the page, and try again.`);
});

document.addEventListener("htmx:sendError", ({ detail }) => schedulePoll(detail.elt, RETRY_MILLISECONDS));
