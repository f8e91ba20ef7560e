// Serves a folder on localhost until it is interrupted: `serve FOLDER PORT`.

import { serve } from "./browser.ts";

const [folder = ".", port = "8080"] = process.argv.slice(2);
console.error(`The playground is at ${(await serve(folder, Number(port))).url}`);
