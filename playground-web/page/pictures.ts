// Draws a result: a line plot for a vector, and a heat map or an image for a matrix.

import { element } from "./dom.ts";
import type { Flat } from "./protocol.ts";

const MOST_PIXELS_ACROSS = 8192;
const MOST_BYTES = 1 << 26;
/** Dark blue to yellow, evenly in brightness. */
const HEAT = [0x30123b, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725];

function half(bits: number): number {
  const [field, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  const size = field === 31 ? (fraction ? NaN : Infinity) : (Math.sign(field) + fraction) * 2 ** (Math.max(field, 1) - 15);
  return bits >> 15 ? -size : size;
}

function numbers({ element: type, bytes: { buffer } }: Flat): ArrayLike<number> & Iterable<number> {
  if (type === "f16") return Float32Array.from(new Uint16Array(buffer), half);
  if (type === "i64") return Float64Array.from(new BigInt64Array(buffer), Number);
  if (type === "u64") return Float64Array.from(new BigUint64Array(buffer), Number);
  const views = { i8: Int8Array, i16: Int16Array, i32: Int32Array, u16: Uint16Array, u32: Uint32Array, f32: Float32Array, f64: Float64Array };
  return new (views[type as keyof typeof views] ?? Uint8Array)(buffer as ArrayBuffer);
}

function extremes(values: Iterable<number>): [number, number] {
  let [least, most] = [Infinity, -Infinity];
  for (const value of values) if (Number.isFinite(value)) [least, most] = [Math.min(least, value), Math.max(most, value)];
  return least <= most ? [least, most] : [0, 0];
}

const brief = (value: number): string => String(Number(value.toPrecision(4)));

function heat(share: number, channel: number): number {
  const position = share * (HEAT.length - 1);
  const stop = (at: number) => ((HEAT[at] ?? 0) >> (16 - 8 * channel)) & 255;
  return stop(Math.floor(position)) * (1 - (position % 1)) + stop(Math.ceil(position)) * (position % 1);
}

/** A matrix of u32 holds 0xRRGGBB, a last dimension of 3 or 4 holds channels, and the rest is a heat map. */
function image(data: Flat): HTMLElement | null {
  const [height = 0, width = 0, channels] = data.shape;
  const hasChannels = data.shape.length === 3 && (channels === 3 || channels === 4) && /^(u8|f)/.test(data.element);
  if (!(data.shape.length === 2 || hasChannels) || Math.max(width, height) > MOST_PIXELS_ACROSS) return null;
  const values = numbers(data);
  const isHeat = !hasChannels && data.element !== "u32";
  const [least, most] = isHeat ? extremes(values) : [0, 0];
  const pixels = new ImageData(width, height);
  pixels.data.fill(255);
  for (let pixel = 0; pixel < width * height; pixel++) {
    for (let channel = 0; channel < (channels ?? 3); channel++) {
      const value = values[hasChannels ? pixel * channels + channel : pixel] ?? 0;
      pixels.data[4 * pixel + channel] = hasChannels
        ? value * (data.element === "u8" ? 1 : 255)
        : isHeat
          ? heat((value - least) / (most - least || 1), channel)
          : (value >> (16 - 8 * channel)) & 255;
    }
  }
  const canvas = element("canvas", { width, height, role: "img", ariaLabel: `A picture of ${height} by ${width} values` });
  canvas.getContext("2d")?.putImageData(pixels, 0, 0);
  canvas.classList.toggle("coarse", width < 200);
  const scale = element("figcaption", {}, brief(least), element("span", { className: "scale" }), brief(most));
  return element("figure", {}, canvas, isHeat && scale);
}

function plot(data: Flat): HTMLElement {
  const values = numbers(data);
  const [least, most] = extremes(values);
  const [columns, points] = [Math.min(values.length, 1000), [] as string[]];
  const rise = (value: number) => 98 - (96 * (value - least)) / (most - least || 1);
  // A column that covers many values shows their extremes, so no spike is lost.
  for (let column = 0; column < columns; column++) {
    const [start, end] = [column, column + 1].map((edge) => Math.floor((edge * values.length) / columns)) as [number, number];
    const covered = Array.from({ length: end - start }, (_, at) => values[start + at] ?? NaN);
    if (covered.some(Number.isFinite)) points.push(...extremes(covered).map((value) => `${(100 * column) / (columns - 1)},${rise(value)}`));
  }
  const svg = (tag: string, attributes: Record<string, string>) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };
  const chart = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": "A line plot" });
  chart.append(svg("polyline", { points: points.join(" ") }));
  const axis = (className: string, ends: string[]) => element("div", { className }, ...ends.map((end) => element("span", {}, end)));
  return element("figure", { className: "plot" }, axis("up", [most, least].map(brief)), chart, axis("across", ["0", `${values.length - 1}`]));
}

export function picture(data: Flat | undefined): HTMLElement | null {
  if (!data || data.bytes.length > MOST_BYTES || data.shape.reduce((count, extent) => count * extent, 1) < 2) return null;
  return data.shape.length === 1 ? plot(data) : image(data);
}
