const touch = matchMedia("(pointer: coarse)").matches;
const specs = new WeakMap(), widths = new WeakMap();

// Plotly would fill an interval across its gaps, so each unbroken stretch gets its own outline.
function outlined(low, { x, y, fillcolor, legendgroup }) {
  const stretches = [[]];
  y.forEach((value, at) => (value === null ? stretches.push([]) : stretches.at(-1).push(at)));
  const around = (upper, lower) => stretches.filter((own) => own.length)
    .flatMap((own) => [...own.map((at) => upper[at]), ...own.map((at) => lower[at]).reverse(), null]);
  const look = { mode: "none", fill: "toself", hoverinfo: "skip", showlegend: false };
  return { x: around(x, x), y: around(y, low.y), fillcolor, legendgroup, ...look };
}

function draw(chart) {
  const { data, layout } = JSON.parse(specs.get(chart) ?? chart.nextElementSibling.textContent);
  const bands = data.flatMap((trace, at) => (trace.bandTop ? [outlined(data[at - 1], trace)] : []));
  layout.template = { layout: style };
  // On a phone, a drag has to scroll the page.
  if (touch) layout.dragmode = false;
  const narrow = chart.clientWidth < 400;
  if (narrow && layout.xaxis?.type !== "category") layout.xaxis = { nticks: 4, ...layout.xaxis };
  // Beside a narrow chart, a colour bar would take a third of the width.
  for (const { colorbar } of data.map((trace) => trace.marker ?? trace)) {
    if (colorbar && narrow) {
      Object.assign(colorbar, { orientation: "h", len: 1, y: 1, nticks: 4, tickangle: 0 });
    }
  }
  // Plotly hears a tap twice, as a touch and as a click.
  const doubleClick = touch ? false : "reset+autosize";
  Plotly.newPlot(chart, [...bands, ...data], layout, { displayModeBar: false, showTips: false, doubleClick });
  chart.on("plotly_click", ({ points: [{ data: { meta }, pointNumber }] }) => {
    if (meta) findSeries(Array.isArray(meta) ? meta[pointNumber] : meta);
  });
  widths.set(chart, chart.clientWidth);
  resized.observe(chart);
}

function findSeries(name) {
  for (const finder of document.querySelectorAll(".finder")) {
    finder.dispatchEvent(new CustomEvent("find", { detail: name }));
  }
  document.querySelector("#series").scrollIntoView();
}

// Charts are drawn as they come near the screen, so that the page opens at once.
const nearby = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearby.unobserve(target);
    draw(target);
  }
}, { rootMargin: "400px" });

// Drawn anew, since Plotly's own resizing keeps the margin that the legend had before.
const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.clientWidth && target.clientWidth !== widths.get(target)) draw(target);
  }
});

const reading = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    document.querySelector(`nav a[href="#${target.id}"]`).classList.toggle("here", isIntersecting);
  }
}, { rootMargin: "-30% 0px -69% 0px" });

document.querySelectorAll("figure .chart").forEach((chart) => nearby.observe(chart));
document.querySelectorAll("section").forEach((section) => reading.observe(section));

for (const select of document.querySelectorAll("select")) {
  select.addEventListener("change", () => {
    select.closest("article").querySelectorAll(".finding").forEach((finding, position) => {
      finding.hidden = position !== select.selectedIndex;
    });
  });
}

for (const button of document.querySelectorAll("button.series")) {
  button.addEventListener("click", () => findSeries(button.textContent));
}

for (const button of document.querySelectorAll("button.findings")) {
  button.addEventListener("click", () => {
    const select = button.closest("article").querySelector("select");
    select.selectedIndex += Number(button.value);
    select.dispatchEvent(new Event("change"));
  });
}

addEventListener("beforeprint", () => {
  document.querySelectorAll(".finding:not([hidden]) figure .chart:empty").forEach(draw);
});
