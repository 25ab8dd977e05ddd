// Opens PAGE at each of WIDTHS with every fold open, and writes what it sees into the document.

function overlap(a, b) {
  const slack = 1; // a text's box is a little larger than its ink
  const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
  const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
  return across > slack && down > slack;
}

function chartFaults(svg) {
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll("text")].map((text) => ({
    name: text.textContent,
    box: text.getBoundingClientRect(),
  }));
  return labels.flatMap(({ name, box }, index) => {
    const out = Math.max(
      frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom);
    const covered = labels.slice(0, index).filter((other) => overlap(box, other.box));
    return [
      ...(out > 1 ? [`"${name}" is cut off`] : []),
      ...covered.map((other) => `"${name}" covers "${other.name}"`),
    ];
  });
}

function inspect(page, width) {
  page.querySelectorAll("details").forEach((fold) => (fold.open = true));
  const charts = [...page.querySelectorAll("svg")];
  const faults = charts.flatMap(chartFaults);
  if (page.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  for (const table of width > 1200 ? page.querySelectorAll("#counters .scroll") : []) {
    if (table.scrollWidth > table.clientWidth) faults.push("a table of counters scrolls sideways");
  }
  return {
    charts: charts.filter((svg) => svg.getBoundingClientRect().width > 250).length,
    first_claim: page.querySelector(".survival td, #flips li")?.getBoundingClientRect().bottom,
    faults,
  };
}

const seen = {};
for (const width of WIDTHS) {
  const frame = document.createElement("iframe");
  frame.style = `width: ${width}px; height: 700px; border: 0`;
  frame.srcdoc = PAGE;
  frame.onload = () => {
    seen[width] = inspect(frame.contentDocument, width);
    document.getElementById("seen").textContent = JSON.stringify(seen);
  };
  document.body.append(frame);
}
