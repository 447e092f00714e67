// node bundle.js NODE_MODULES OUTPUT: writes the page as one file that may load nothing else.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const [modules, output] = process.argv.slice(2);
const sources = join(dirname(fileURLToPath(import.meta.url)), "src");
const { buildSync } = createRequire(join(modules, "index.js"))("esbuild");

function bundle(entry) {
  const options = { bundle: true, minify: true, write: false, target: "es2022" };
  return buildSync({ ...options, entryPoints: [join(sources, entry)], nodePaths: [modules] })
    .outputFiles[0].text;
}

const notices = [
  "echarts/NOTICE",
  "echarts/LICENSE",
  "echarts/licenses/LICENSE-d3",
  "zrender/LICENSE",
  "preact/LICENSE",
  "d3-array/LICENSE",
];
const script = bundle("app.tsx");
const parts = {
  script,
  style: bundle("style.css"),
  digest: createHash("sha256").update(script).digest("base64"),
  notices: notices.map((file) => `${file}\n\n${readFileSync(join(modules, file))}`).join("\n"),
};
const template = readFileSync(join(sources, "index.html"), "utf8");
writeFileSync(
  output,
  template.replace(/\{\{(\w+)\}\}/g, (_, name) => parts[name]),
);
