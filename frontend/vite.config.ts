import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

const server = "127.0.0.1:8800";

export default defineConfig(({ command }) => ({
  base: command === "build" ? "/static/portal/" : "/",
  plugins: [react()],
  resolve: { tsconfigPaths: true },
  build: {
    // The Content-Security-Policy allows no data: URL.
    assetsInlineLimit: 0,
    license: { fileName: "licenses.md" },
    // Libraries change less often than the portal, so browsers and git both keep their chunk.
    rolldownOptions: {
      output: { codeSplitting: { groups: [{ name: "libraries", test: /node_modules/, tags: ["$initial"] }] } },
    },
  },
  server: { proxy: { "/api": `http://${server}`, "/ws": { target: `ws://${server}`, ws: true } } },
  test: { environment: "jsdom", unstubGlobals: true, maxWorkers: 1, testTimeout: 30_000 },
}));
