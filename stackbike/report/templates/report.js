const touch = matchMedia("(pointer: coarse)").matches;

function draw(chart) {
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  layout.template = { layout: style };
  // On a phone, a drag has to scroll the page.
  if (touch) layout.dragmode = false;
  // Beside a narrow chart, a colour bar would take a third of the width.
  for (const { colorbar } of data.map((trace) => trace.marker ?? trace)) {
    if (colorbar && chart.clientWidth < 400) {
      Object.assign(colorbar, { orientation: "h", len: 1, y: 1, nticks: 4, tickangle: 0 });
    }
  }
  Plotly.newPlot(chart, data, layout, { displayModeBar: false, showTips: false });
  resized.observe(chart);
}

// Charts are drawn as they come near the screen, so that the page opens at once.
const nearby = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearby.unobserve(target);
    draw(target);
  }
}, { rootMargin: "400px" });

const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.clientWidth) Plotly.Plots.resize(target);
  }
});

const reading = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    document.querySelector(`nav a[href="#${target.id}"]`).classList.toggle("here", isIntersecting);
  }
}, { rootMargin: "-30% 0px -69% 0px" });

document.querySelectorAll(".chart").forEach((chart) => nearby.observe(chart));
document.querySelectorAll("section").forEach((section) => reading.observe(section));

for (const select of document.querySelectorAll("select")) {
  select.addEventListener("change", () => {
    select.closest("article").querySelectorAll(".view").forEach((view, position) => {
      view.hidden = position !== select.selectedIndex;
    });
  });
}

addEventListener("beforeprint", () => {
  document.querySelectorAll(".view:not([hidden]) .chart:empty").forEach(draw);
});
