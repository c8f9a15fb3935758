// Builds the page and the overlay into the Go packages that embed them. The same
// source gives the same bytes on every machine, which is why gzip comes from a
// pinned library and not from Node's own zlib. With --verify it only compares.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { gzipSync } from "fflate";

const here = fileURLToPath(new URL(".", import.meta.url));
const text = (...path) => readFileSync(join(here, ...path), "utf8").replaceAll("\r\n", "\n");

async function site(assets, entryPoints, copied) {
  function pack(name, content) {
    const path = join(here, "..", assets, `${name}.gz`);
    const packed = gzipSync(Buffer.from(content), { level: 9, mtime: 0 });
    if (!process.argv.includes("--verify")) writeFileSync(path, packed);
    else if (!readFileSync(path).equals(packed))
      throw new Error(`${name}.gz is not built from this source. Run \`npm run build\` in web/.`);
  }

  const { outputFiles, metafile } = await build({
    absWorkingDir: here,
    entryPoints,
    outdir: "out",
    write: false,
    metafile: true,
    bundle: true,
    // The licences are found by their paths, also where node_modules is a link.
    preserveSymlinks: true,
    minify: true,
    format: "esm",
    charset: "utf8",
    legalComments: "none",
    target: ["chrome120", "firefox128", "safari17.5"],
    banner: { js: "/* Generated from web/ by `npm run build`. Licences: licenses.txt */" },
  });
  for (const file of outputFiles) pack(basename(file.path), file.contents);
  for (const path of copied) pack(basename(path), text(path));

  const bundled = new Set(Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? []));
  const licences = [...bundled].sort().map((name) => {
    const file = readdirSync(join(here, "node_modules", name)).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name}\n\n${text("node_modules", name, file)}`;
  });
  pack("licenses.txt", licences.join("\n\n"));
}

await site("internal/serve/page/assets", { page: "src/main.tsx", colours: "src/views/changes/colours.ts" }, [
  "src/index.html",
  "src/icon.svg",
]);
await site("internal/companion/overlay/site/assets", { overlay: "src/overlay/main.tsx", vrm: "src/overlay/vrm.ts" }, [
  "src/overlay/overlay.html",
  "src/icon.svg",
]);
