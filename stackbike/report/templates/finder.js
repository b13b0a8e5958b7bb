const MOST_MATCHES = 8, DATE_LENGTH = 10;

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Float32Array(await new Response(stream).arrayBuffer());
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// With a space at each end, so that "store 2" can be told from "store 21".
const words = (text) => ` ${text.toLowerCase().split(/[^\p{L}\p{N}]+/u).join(" ").trim()} `;

function matching(names, query) {
  const phrase = words(query), parts = phrase.trim().split(" ");
  const tests = [
    (name) => words(name) === phrase,
    // Keys in any order, each with its own value: "dept 3 store 2" is not "Store 3, Dept 2".
    (name) => name.split(", ").every((key) => phrase.includes(words(key))),
    (name) => words(name).includes(phrase),
    (name) => parts.every((part) => words(name).includes(` ${part} `)),
    (name) => parts.every((part) => words(name).includes(part)),
  ];
  return [...new Set(tests.flatMap((test) => names.filter(test)))];
}

function listForecast(table, lines) {
  const digits = { maximumSignificantDigits: 6, maximumFractionDigits: 0, roundingPriority: "morePrecision" };
  const written = (value) => value?.toLocaleString("en", digits) ?? "";
  const row = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  const values = lines.map((line) => new Map(line.x.map((time, i) => [time, line.y[i]])));
  const times = lines[0]?.x.filter((time) => values[0].get(time) !== null) ?? [];
  // Midnight comes as a bare date, and seconds are seldom needed.
  const hasClock = times.some((time) => time.length > DATE_LENGTH);
  const label = (time) => (hasClock ? `${time} 00:00:00`.slice(0, 19).replace(/:00$/, "") : time);
  table.replaceChildren(
    row("th", ["", ...lines.map((line) => line.name)]),
    ...times.map((time) => row("td", [label(time), ...values.map((own) => written(own.get(time)))])),
  );
  table.parentElement.hidden = !lines.length;
}

async function setUpFinder(finder) {
  const part = (selector) => finder.querySelector(selector);
  const { names, sentences, lines, layout, recent } = JSON.parse(part("script").textContent);
  const numbers = await Promise.all(lines.map((line) => unpack(line.packed)));
  const search = part("[type=search]"), whole = part("[type=checkbox]");
  let shown = 0;

  function show(name = names[shown]) {
    shown = names.indexOf(name);
    const data = lines.map(({ packed, ...line }, i) => {
      const own = numbers[i].subarray(shown * line.x.length, (shown + 1) * line.x.length);
      const first = own.findIndex(Number.isFinite), end = own.findLastIndex(Number.isFinite) + 1;
      const y = Array.from(own.subarray(first, end), (value) => (Number.isNaN(value) ? null : value));
      // A value with no neighbour would be invisible on a line.
      const size = y.map((_, at) => ((y[at - 1] ?? y[at + 1] ?? null) === null ? 5 : 0));
      const mode = size.includes(5) ? "lines+markers" : "lines";
      const marker = { size, opacity: 1, line: { width: 0 } };
      return { mode, marker, ...line, x: line.x.slice(first, end), y };
    }).filter((line) => line.y.length);
    const xaxis = { ...layout.xaxis, ...(recent && !whole.checked ? { range: recent } : {}) };
    finder.closest(".finding").querySelector(".sentence")
      .replaceChildren(element("b", name), `: ${sentences[shown]}`);
    specs.set(part(".chart"), JSON.stringify({ data, layout: { ...layout, xaxis } }));
    draw(part(".chart"));
    for (const button of part(".matches").children) button.ariaPressed = button.textContent === name;
    // The forecast is drawn last, to lie on top, but is listed first.
    const listed = data.filter((line) => line.listed);
    listForecast(part("table"), [...listed.slice(-1), ...listed.slice(0, -1)]);
  }

  function offer() {
    const found = matching(names, search.value).slice(0, MOST_MATCHES);
    const buttons = found.map((name) => Object.assign(element("button", name), { onclick: () => show(name) }));
    part(".matches").replaceChildren(...(found.length ? buttons : ["No series has that name."]));
    if (found.length) show(found[0]);
  }

  whole.parentElement.hidden = !recent;
  search.hidden = part(".matches").hidden = names.length === 1;
  search.addEventListener("input", offer);
  whole.addEventListener("change", () => show());
  finder.addEventListener("find", ({ detail }) => {
    search.value = detail;
    offer();
    if (names.includes(detail)) show(detail);
  });
  offer();
}

document.querySelectorAll(".finder").forEach(setUpFinder);
