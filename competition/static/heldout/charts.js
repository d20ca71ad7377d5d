// Draws each `{% chart %}`. Its config is plain Chart.js, with two additions:
// a string such as "--series-2" is that colour of the theme, and `"isTime": true` on an axis shows milliseconds as dates.

function getThemeColour(name) {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = `var(${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

// Times are formatted in the course's time zone, as everywhere else on the page.
const timeZone = document.querySelector("[data-zone]")?.dataset.zone;
const formatTime = (value) =>
  new Date(value).toLocaleString("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", timeZone });

function drawChart(container) {
  const isColour = (key, value) => /color$/i.test(key) && typeof value === "string" && value.startsWith("--");
  const config = JSON.parse(container.querySelector("script").textContent, (key, value) =>
    isColour(key, value) ? getThemeColour(value) : value,
  );
  config.data.datasets.forEach((dataset, index) => {
    dataset.borderColor ??= getThemeColour(`--series-${(index % 8) + 1}`);
    dataset.backgroundColor ??= dataset.borderColor;
  });
  for (const axis of Object.values(config.options?.scales ?? {}))
    if (axis.isTime) axis.ticks = { maxTicksLimit: 6, ...axis.ticks, callback: formatTime };

  Object.assign(Chart.defaults, { color: getThemeColour("--muted"), animation: false, maintainAspectRatio: false });
  Chart.defaults.borderColor = getThemeColour("--line");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Object.assign(Chart.defaults.plugins.legend.labels, { boxWidth: 14, boxHeight: 3 });
  Chart.defaults.plugins.tooltip.callbacks.title = ([point]) =>
    point.raw?.label ?? (point.chart.options.scales.x?.isTime ? formatTime(point.parsed.x) : point.label);

  const canvas = container.querySelector("canvas");
  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, config);
}

htmx.onLoad((root) => root.querySelectorAll(".chart").forEach(drawChart));
document.addEventListener("theme-changed", () => document.querySelectorAll(".chart").forEach(drawChart));
document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
  if (target instanceof HTMLCanvasElement) Chart.getChart(target)?.destroy();
});
