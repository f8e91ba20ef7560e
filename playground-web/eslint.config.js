import js from "@eslint/js";
import typescript from "typescript-eslint";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default typescript.config(
  { ignores: ["generated"] },
  js.configs.recommended,
  ...typescript.configs.strict,
  {
    rules: {
      // Source text, names and messages are shown as text, never as markup.
      "no-restricted-properties": ["error", ...markup.map((property) => ({ property }))],
    },
  },
  // Tests run partly in Node.js and partly in the page.
  { files: ["tests/**"], rules: { "no-undef": "off" } },
);
