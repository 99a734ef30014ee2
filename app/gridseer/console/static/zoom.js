// Zoom a chart by dragging over it, or by a click or tap. The buttons beside it do the same without a pointer.

const LEAST_DRAG_PX = 8;
const TAP_FACTOR = 4;

for (const chart of document.querySelectorAll(".zoomable")) {
  const [start, end] = [chart.dataset.from, chart.dataset.until].map((time) => Date.parse(`${time}Z`));
  const band = chart.appendChild(Object.assign(document.createElement("i"), { className: "band", hidden: true }));
  let pressedX;

  function timeAt(svg, x) {
    const { left, width } = svg.getBoundingClientRect();
    const [first, last] = svg.dataset.axis.split(" ").map(Number);
    return start + ((end - start) * ((x - left) / width - first)) / (last - first);
  }

  function show(from, until) {
    const url = new URL(location);
    url.searchParams.set("from", new Date(from).toISOString().slice(0, 16));
    url.searchParams.set("until", new Date(until).toISOString().slice(0, 16));
    url.hash = chart.id;
    location.assign(url);
  }

  for (const svg of chart.querySelectorAll("svg")) {
    svg.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      pressedX = event.clientX;
      svg.setPointerCapture(event.pointerId);
    });
    svg.addEventListener("pointermove", ({ clientX }) => {
      band.hidden = pressedX === undefined;
      band.style.left = `${Math.min(pressedX, clientX) - chart.getBoundingClientRect().left}px`;
      band.style.width = `${Math.abs(clientX - pressedX)}px`;
    });
    svg.addEventListener("pointercancel", () => ([pressedX, band.hidden] = [undefined, true]));
    svg.addEventListener("pointerup", ({ clientX }) => {
      if (pressedX === undefined) return;
      const [from, until] = [timeAt(svg, pressedX), timeAt(svg, clientX)].sort((a, b) => a - b);
      const margin = Math.abs(clientX - pressedX) < LEAST_DRAG_PX ? (end - start) / TAP_FACTOR / 2 : 0;
      pressedX = undefined;
      show(from - margin, until + margin);
    });
  }
}
