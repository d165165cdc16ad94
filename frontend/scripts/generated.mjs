// The API's types and the built bundle are committed. `write` makes them again; `check` fails if that would change them.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { gzipSync } from "fflate";
import openapiTS, { astToString } from "openapi-typescript";
import { build } from "vite";

const TYPES = "src/lib/api/schema.d.ts";
const BUNDLE = "../shadow_tasks/static/portal";

function apiTypes() {
  const command = ["../manage.py", "spectacular", "--format", "openapi-json"];
  const schema = JSON.parse(execFileSync(process.env.PYTHON ?? "python", command, { encoding: "utf8" }));
  return openapiTS(schema, { defaultNonNullable: false }).then(astToString);
}

function filesIn(folder) {
  const names = fs.readdirSync(folder, { recursive: true });
  return names.filter((name) => fs.statSync(path.join(folder, name)).isFile());
}

async function buildInto(outDir) {
  await build({ logLevel: "warn", build: { outDir, emptyOutDir: true } });
  const fontLicense = fs.readFileSync("node_modules/@fontsource-variable/inter/LICENSE", "utf8");
  fs.appendFileSync(path.join(outDir, "licenses.md"), `\n## Inter (OFL-1.1)\n\n${fontLicense}`);
  // The server sends these in place of the originals. Node's own gzip differs from one machine to the next.
  for (const name of filesIn(outDir).filter((name) => /\.(js|css)$/.test(name))) {
    const file = path.join(outDir, name);
    fs.writeFileSync(`${file}.gz`, gzipSync(fs.readFileSync(file), { level: 9, mtime: 0 }));
  }
}

async function staleFiles() {
  const fresh = fs.mkdtempSync(path.join(tmpdir(), "portal-"));
  try {
    await buildInto(fresh);
    const read = (...parts) => fs.existsSync(path.join(...parts)) && fs.readFileSync(path.join(...parts), "base64");
    const names = new Set([...filesIn(fresh), ...filesIn(BUNDLE)]);
    const stale = [...names].filter((name) => read(fresh, name) !== read(BUNDLE, name));
    return fs.readFileSync(TYPES, "utf8") === (await apiTypes()) ? stale : [TYPES, ...stale];
  } finally {
    fs.rmSync(fresh, { recursive: true });
  }
}

if (process.argv[2] === "write") {
  fs.writeFileSync(TYPES, await apiTypes());
  await buildInto(BUNDLE);
} else {
  const stale = await staleFiles();
  if (stale.length > 0) {
    console.error(`Out of date; run \`npm run generate\` and commit the result:\n  ${stale.join("\n  ")}`);
    process.exitCode = 1;
  }
}
