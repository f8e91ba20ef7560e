// Animates an entry point that takes a `time` and otherwise only numbers, with a slider for each of those.

import { button, element, fill } from "./dom.ts";
import { picture } from "./pictures.ts";
import type { Entry, Flat } from "./protocol.ts";

export interface LiveHost {
  /** Runs the entry point on some arguments. Gives nothing if that fails or is stopped. */
  draw(input: string): Promise<Flat | undefined>;
  onBusy(busy: boolean): void;
}

export class Live {
  readonly element: HTMLElement;
  private readonly frame = element("div");
  private readonly rate = element("span", { className: "note" });
  private readonly toggle = button("Play", () => this.play(!this.isPlaying), { id: "play" });
  private isPlaying = false;
  /** Whether a slider has moved since the frame was begun. */
  private isBehind = false;
  private isDrawing = false;

  /** Nothing unless the entry point is one to animate, and its arguments are plain numbers. */
  static of(entry: Entry, input: string, first: Flat | undefined, host: LiveHost): Live | null {
    const time = entry.parameters.findIndex(({ name, type }) => name === "time" && type.startsWith("f"));
    const values = input.trim().split(/\s+/).map((word) => Number(word.replace(/(?<=\d)[iuf]\d+$/, "")));
    const fits = time >= 0 && entry.parameters.every(({ type }) => /^[iuf]\d+$/.test(type)) && values.length === entry.parameters.length;
    const still = fits && !values.some(Number.isNaN) && picture(first);
    return still ? new Live(entry, values, time, still, host) : null;
  }

  private constructor(
    { parameters }: Entry,
    private readonly values: number[],
    private readonly time: number,
    still: HTMLElement,
    private readonly host: LiveHost,
  ) {
    fill(this.frame, still);
    const sliders = parameters.map(({ name, type }, position) => position !== time && this.slider(name, type.startsWith("f"), position));
    this.element = element("div", {}, this.frame, element("div", { className: "row" }, this.toggle, ...sliders, this.rate));
  }

  /** The last frame and the sliders stay. */
  pause(): void {
    this.isBehind = false;
    this.play(false);
  }

  private play(isPlaying: boolean): void {
    [this.isPlaying, this.toggle.textContent] = [isPlaying, isPlaying ? "Pause" : "Play"];
    if (isPlaying) void this.refresh();
  }

  private slider(name: string, isFloat: boolean, position: number): HTMLElement {
    const value = this.values[position] ?? 0;
    const reach = 3 * Math.abs(value) || 1;
    const least = value < 0 ? -reach : isFloat || value === 0 ? 0 : 1;
    const slider = element("input", { type: "range", min: `${least}`, max: `${reach}`, step: isFloat ? "any" : "1", value: `${value}` });
    const shown = element("output", {}, `${value}`);
    slider.oninput = () => {
      this.values[position] = slider.valueAsNumber;
      shown.textContent = isFloat ? slider.valueAsNumber.toPrecision(3) : slider.value;
      void this.refresh();
    };
    return element("label", { className: "slider" }, name, slider, shown);
  }

  private async refresh(): Promise<void> {
    this.isBehind = true;
    if (this.isDrawing) return;
    this.isDrawing = true;
    this.host.onBusy(true);
    while (this.isPlaying || this.isBehind) {
      this.isBehind = false;
      const [started, time] = [performance.now(), this.values[this.time] ?? 0];
      const data = await this.host.draw(this.values.join(" "));
      if (!data) continue;
      fill(this.frame, picture(data));
      await new Promise(requestAnimationFrame);
      const seconds = (performance.now() - started) / 1000;
      if (this.isPlaying) this.values[this.time] = time + Math.min(seconds, 0.25);
      this.rate.textContent = `time ${time.toFixed(1)}, ${(1 / seconds).toFixed(0)} frames a second`;
    }
    this.isDrawing = false;
    this.host.onBusy(false);
  }
}
