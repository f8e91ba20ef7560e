// Animates an entry point that takes a `time` and otherwise only numbers, with a slider for each of those.

import { element } from "./dom.ts";
import { picture } from "./pictures.ts";
import type { Entry, Ran } from "./protocol.ts";

export function isLive({ parameters }: Entry): boolean {
  return parameters.some(({ name, type }) => name === "time" && type.startsWith("f")) && parameters.every(({ type }) => /^[iuf]\d+$/.test(type));
}

/** `draw` runs the entry point on some arguments, and gives nothing once the animation should end. */
export function live(entry: Entry, given: string, first: Ran, draw: (input: string) => Promise<Ran | null>): HTMLElement | null {
  const values = given.trim().split(/\s+/).map((word) => parseFloat(word));
  const still = picture(first.results[0]?.data);
  if (!still || values.length !== entry.parameters.length || values.some(Number.isNaN)) return null;
  const time = entry.parameters.findIndex(({ name }) => name === "time");
  const [frame, rate] = [element("div", {}, still), element("span", { className: "note" })];
  const toggle = element("button", { id: "play", textContent: "Play" });
  let [playing, stale, drawing] = [false, false, false];

  async function refresh(): Promise<void> {
    stale = true;
    if (drawing) return;
    drawing = true;
    while ((playing || stale) && frame.isConnected) {
      stale = false;
      const started = performance.now();
      const ran = await draw(values.join(" "));
      if (!ran) break;
      frame.replaceChildren(picture(ran.results[0]?.data) ?? "");
      await new Promise(requestAnimationFrame);
      const seconds = (performance.now() - started) / 1000;
      if (playing) values[time] = (values[time] ?? 0) + Math.min(seconds, 0.25);
      rate.textContent = `time ${values[time]?.toFixed(1)}, ${(1 / seconds).toFixed(0)} frames a second`;
    }
    [drawing, playing, toggle.textContent] = [false, false, "Play"];
  }

  toggle.addEventListener("click", () => {
    playing = !playing;
    toggle.textContent = playing ? "Pause" : "Play";
    if (playing) void refresh();
  });
  const sliders = entry.parameters.map(({ name, type }, position) => {
    if (position === time) return null;
    const value = values[position] ?? 0;
    const [isFloat, reach] = [type.startsWith("f"), 3 * Math.abs(value) || 1];
    const least = value < 0 ? -reach : isFloat || value === 0 ? 0 : 1;
    const slider = element("input", { type: "range", min: `${least}`, max: `${reach}`, step: isFloat ? "any" : "1", value: `${value}` });
    const shown = element("output", {}, `${value}`);
    slider.addEventListener("input", () => {
      values[position] = slider.valueAsNumber;
      shown.textContent = isFloat ? slider.valueAsNumber.toPrecision(3) : slider.value;
      void refresh();
    });
    return element("label", { className: "slider" }, name, slider, shown);
  });
  return element("div", {}, frame, element("div", { className: "row" }, toggle, ...sliders, rate));
}
