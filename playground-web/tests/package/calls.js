// Calls built programs, in whichever host imports this, and reports what they gave.

const cause = (call) => call.catch((error) => error.cause);

async function shapes({ areas, largest, pick, scale }) {
  const all = [{ tag: "circle", payload: [1] }, { tag: "box", payload: [{ width: 2, height: 3 }] }];
  const failures = await Promise.all([pick(Int32Array.of(1), 5n), pick([1], 0n)].map(cause));
  const [matrix, count] = await scale(2, { shape: [2, 2], data: Float64Array.of(0, 1, 2, 3, 4).subarray(1) });
  return [[...(await areas(all))], await largest(all), failures, matrix.shape, [...matrix.data], `${count}`];
}

/** Changes what a method of WebGPU does. `change` gets a function that does what it did, and the arguments. */
function wrap({ prototype }, method, change) {
  const original = prototype[method];
  prototype[method] = function (...values) {
    return change.call(this, () => original.apply(this, values), ...values);
  };
}

async function anywhere() {
  const { steps } = await import("./auto/steps.js");
  return { shapes: await shapes(await import("./auto/shapes.js")), steps: [...(await steps(1000n, 20))] };
}

export async function withoutWebGpu() {
  return { ...(await anywhere()), refusal: await cause((await import("./gpu/steps.js")).steps(1n, 1)) };
}

export async function withWebGpu() {
  let [submissions, isOpening] = [0, false];
  const buffers = new Set();
  wrap(GPUQueue, "submit", (submit) => (submissions++, submit()));
  wrap(GPUDevice, "createBuffer", (create) => [...buffers.add(create())].at(-1));
  wrap(GPUBuffer, "destroy", function (destroy) {
    buffers.delete(this);
    destroy();
  });
  // The adapter passes for hardware, in a browser that does not know one of the limits.
  const newer = "maxBindGroupsPlusVertexBuffers";
  Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false });
  Object.defineProperty(GPUSupportedLimits.prototype, newer, { value: undefined });
  wrap(GPUAdapter, "requestDevice", async (request, { requiredLimits }) => {
    if (!isOpening || newer in requiredLimits) throw new Error("Not today.");
    return request();
  });

  const modules = await Promise.all(["./gpu/steps.js", "./auto/steps.js", "./gpu/shapes.js"].map((path) => import(path)));
  const refusal = await modules[0].steps(1n, 1).catch((error) => [error.cause, error.message.includes("Not today.")]);
  isOpening = true;
  const steps = [];
  for (const module of modules.slice(0, 2)) {
    const before = submissions;
    steps.push([[...(await module.steps(1000n, 20))], submissions > before]);
  }
  const results = { refusal, steps, shapes: await shapes(modules[2]) };
  for (const { program } of modules) await program.free();
  const undestroyed = buffers.size;

  const { kernels, recursion } = await import("./everything.js");
  const [sums, prefixes] = await kernels({ shape: [2, 1], data: Float32Array.of(8, 16) }, 1);
  return { ...results, undestroyed, released: [[...sums], [...prefixes], await recursion(Int32Array.of(3, 1))] };
}
