// Small page behaviours. An element enables each with a data attribute or a class.

const COPIED_LABEL_MILLISECONDS = 1200;

function addDelegatedListener(type, selector, listener) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) listener(element, event);
  });
}

addDelegatedListener("click", "[data-switch-theme]", () => {
  const currentTheme = localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  document.documentElement.dataset.theme = localStorage.theme = currentTheme === "dark" ? "light" : "dark";
  document.dispatchEvent(new Event("theme-changed"));
});

// On a history navigation the browser restores what was typed into the previous page's form.
addDelegatedListener("click", "[data-history-back]", (link, event) => {
  event.preventDefault();
  history.back();
});

addDelegatedListener("click", "[data-copy]", async (button) => {
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  // The Clipboard API is unavailable over plain HTTP. The text then stays selected for a manual copy.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(source.textContent.trim());
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), COPIED_LABEL_MILLISECONDS);
});

// The second click of a double click can land on the next page, whose form the server treats as a new request.
addDelegatedListener("click", "button", (button, event) => {
  if (button.form && button.type === "submit" && event.detail > 1) event.preventDefault();
});

addDelegatedListener("submit", "[data-confirm]", (form, event) => {
  if (!confirm(form.dataset.confirm)) event.preventDefault();
});

addDelegatedListener("dragenter", ".dropzone", (dropzone) => dropzone.classList.add("dragging"));
for (const type of ["dragleave", "drop"])
  addDelegatedListener(type, ".dropzone", (dropzone) => dropzone.classList.remove("dragging"));
addDelegatedListener("change", ".dropzone", (dropzone) => {
  const fileNames = [...dropzone.querySelector("input").files].map((file) => file.name);
  if (fileNames.length) dropzone.querySelector("strong").textContent = fileNames.join(", ");
});

addDelegatedListener("htmx:xhr:progress", "form", (form, { detail }) => {
  const progressBar = form.querySelector("progress[data-upload]");
  if (progressBar && detail.total) progressBar.value = detail.loaded / detail.total;
});

// A failed request must not look successful or still in progress.
for (const type of ["htmx:sendError", "htmx:responseError"])
  document.addEventListener(type, ({ detail }) => {
    if (detail.xhr.getResponseHeader("HX-Trigger")) return; // The server has sent its own message.
    if (detail.elt.matches(".loading")) detail.elt.textContent = "This part did not load. Reload the page to try again.";
    detail.elt.classList.remove("loading");
    if (detail.requestConfig.verb === "get") return;
    const notice = document.getElementById("request-failed");
    notice.hidden = false;
    notice.scrollIntoView({ block: "center" });
  });

function formatDuration(totalSeconds) {
  const days = Math.floor(totalSeconds / 86400);
  const [hours, minutes, seconds] = [(totalSeconds / 3600) % 24, (totalSeconds / 60) % 60, totalSeconds % 60].map(Math.floor);
  if (days) return `${days} ${days === 1 ? "day" : "days"} ${hours} h`;
  return [hours, minutes, seconds].map((part) => String(part).padStart(2, "0")).join(":");
}

// Counts from the server's time in `data-now`, because the client's clock may be wrong.
function startCountdown(element) {
  const endsAt = Date.now() + (new Date(element.dataset.countdown) - new Date(element.dataset.now));
  const updateText = () => {
    const seconds = (endsAt - Date.now()) / 1000;
    element.textContent = seconds > 0 ? element.dataset.format.replace("{}", formatDuration(seconds)) : "00:00:00";
    if (seconds > 0 && element.isConnected) setTimeout(updateText, 1000);
  };
  updateText();
}

// Shows the time in the browser's zone if that differs from the course's zone in `data-zone`.
function showLocalTime(element) {
  const timestamp = new Date(element.dataset.localTime);
  const formatInZone = (timeZone) => timestamp.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone });
  if (formatInZone() !== formatInZone(element.dataset.zone)) element.textContent = `${formatInZone()} your time`;
}

function selectLocalTimeZone(select) {
  const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (select.value === "UTC" && [...select.options].some(({ value }) => value === timeZone)) select.value = timeZone;
}

// On a phone the tabs and the menu scroll horizontally, so the current link may be outside the viewport.
function scrollLinkToCentre(link) {
  const container = link.parentElement;
  container.scrollLeft = link.offsetLeft - container.offsetLeft - (container.clientWidth - link.clientWidth) / 2;
}

htmx.onLoad((root) => {
  root.querySelectorAll(":is(.tabs, .menu) > [aria-current]").forEach(scrollLinkToCentre);
  root.querySelectorAll("[data-countdown]").forEach(startCountdown);
  root.querySelectorAll("[data-local-time]").forEach(showLocalTime);
  root.querySelectorAll("[data-own-zone]").forEach(selectLocalTimeZone);
  root.querySelectorAll("form[data-submit-at-once]").forEach((form) => form.submit());
});
