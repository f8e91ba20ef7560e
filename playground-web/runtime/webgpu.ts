// Opens WebGPU for wgpu, which assumes a recent browser. What other hosts do differently is put right here, on the
// objects that only arrc has.

/** As much of WebGPU as this touches. */
interface Pass {
  setBindGroup(index: number, group: unknown, offsets?: Uint32Array | number[], start?: number, length?: number): void;
}
interface Device {
  features: Iterable<string>;
  createCommandEncoder(descriptor?: object): { beginComputePass(descriptor?: object): Pass };
}
interface Adapter {
  features: Iterable<string>;
  limits: Record<string, number | undefined>;
  info?: { description?: string; isFallbackAdapter?: boolean };
  isFallbackAdapter?: boolean;
  requestDevice(descriptor: { requiredLimits: Record<string, number> }): Promise<Device>;
}
interface WebGpu {
  requestAdapter(options?: object): Promise<Adapter | null>;
}

/** Passes what a method gives through `mend`. */
function after<K extends string, T>(object: Record<K, (descriptor?: object) => T>, method: K, mend: (result: T) => void): void {
  const original = object[method].bind(object);
  object[method] = (descriptor) => {
    const result = original(descriptor);
    mend(result);
    return result;
  };
}

/** Deno reads offsets from the start of a view's buffer, which is all of the module's memory. So it gets a copy. */
function copyOffsets(pass: Pass): void {
  const original = pass.setBindGroup.bind(pass);
  pass.setBindGroup = (index, group, offsets = [], start = 0, length = offsets.length) =>
    original(index, group, [...offsets.slice(start, start + length)]);
}

function mended(adapter: Adapter): Adapter {
  const { limits, info } = adapter;
  return {
    limits,
    // Dawn's sets, in Node.js, lack some of a set's methods.
    features: new Set(adapter.features),
    info: { description: info?.description ?? "", isFallbackAdapter: info?.isFallbackAdapter ?? adapter.isFallbackAdapter ?? false },
    async requestDevice(descriptor) {
      // A browser refuses a request that names a limit newer than itself.
      const known = Object.entries(descriptor.requiredLimits).filter(([name]) => limits[name] !== undefined);
      const device = await adapter.requestDevice({ ...descriptor, requiredLimits: Object.fromEntries(known) });
      after(device, "createCommandEncoder", (encoder) => after(encoder, "beginComputePass", copyOffsets));
      return Object.defineProperty(device, "features", { value: new Set(device.features) });
    },
  };
}

/** Gives the globals these values, for the length of a call that does not wait. */
function withGlobals<T>(values: Record<string, unknown>, call: () => T): T {
  const before = Object.keys(values).map((name) => [name, Object.getOwnPropertyDescriptor(globalThis, name)] as const);
  try {
    for (const [name, value] of Object.entries(values)) Object.defineProperty(globalThis, name, { value, configurable: true });
    return call();
  } finally {
    for (const [name, descriptor] of before) {
      if (descriptor) Object.defineProperty(globalThis, name, descriptor);
      else Reflect.deleteProperty(globalThis, name);
    }
  }
}

/** Gives nothing where there is no adapter, and rejects with the reason if there is one that does not open. */
export async function openGpu<Gpu>(Adapters: new () => { open(): Promise<Gpu | undefined> }): Promise<Gpu | undefined> {
  const own = (globalThis.navigator as { gpu?: WebGpu } | undefined)?.gpu;
  if (!own) return undefined;
  const gpu: WebGpu = { requestAdapter: (options) => own.requestAdapter(options).then((adapter) => adapter && mended(adapter)) };
  // wgpu has no way to be given this. It looks at `navigator.gpu` once, if there is a `Window`.
  return withGlobals({ navigator: { gpu }, Window: true }, () => new Adapters()).open();
}
