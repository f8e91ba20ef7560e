// A static server on localhost, and headless browsers with WebGPU.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join, posix } from "node:path";
import type { Browser } from "playwright-core";

const TYPES: Record<string, string> = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm" };

/** Serves a folder under a prefix. Port 0 takes any that is free. */
export async function serve(folder: string, port = 0, prefix = "/"): Promise<{ url: string; close(): void }> {
  const server = createServer((request, response) => {
    const path = posix.normalize((request.url ?? "/").replace(/\?.*/, "").replaceAll("\\", "/")).replace(/\/$/, "/index.html");
    const found = path.startsWith(prefix) ? readFile(join(folder, path.slice(prefix.length))) : Promise.reject(new Error(path));
    found.then(
      (bytes) => response.writeHead(200, { "Content-Type": TYPES[extname(path)] ?? "text/plain" }).end(bytes),
      () => response.writeHead(404, { "Content-Type": "text/plain" }).end("Not found"),
    );
  });
  await new Promise<void>((resolve, reject) => server.once("error", reject).listen(port, "127.0.0.1", resolve));
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`, close: () => void server.close().closeAllConnections() };
}

export async function launch(webgpu = true): Promise<Browser> {
  const { chromium } = await import("playwright-core");
  // The driver that native tests use is not the browser's.
  const env = { ...process.env, VK_DRIVER_FILES: undefined, VK_ICD_FILENAMES: undefined };
  const args = webgpu ? ["--enable-unsafe-webgpu"] : ["--disable-gpu", "--disable-features=WebGPU,WebGPUService"];
  return chromium.launch({ executablePath: process.env.CHROMIUM, env, args: [...args, "--disable-quic"] });
}

/** Its WebGPU goes through the driver that native tests use. */
export async function launchFirefox(): Promise<Browser> {
  const { firefox } = await import("playwright-core");
  const firefoxUserPrefs = { "dom.webgpu.enabled": true, "gfx.webgpu.ignore-blocklist": true };
  return firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX, firefoxUserPrefs });
}
