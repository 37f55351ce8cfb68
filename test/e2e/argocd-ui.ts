/** Serves the stand-in for Argo CD's UI under a sub-path, and passes its calls on to an argocd-server, as an ingress does. */
import { build } from 'esbuild';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { command } from './harness/index.ts';

const HERE = dirname(fileURLToPath(import.meta.url));
const BASE = '/cd/';

const REACT = {
  16: {
    alias: { react: 'react-16', 'react-dom': 'react-dom-16' },
    mount: "export { render as mount } from 'react-dom';",
  },
  19: {
    alias: {},
    mount: `import { createRoot } from 'react-dom/client';
      import { createElement, StrictMode } from 'react';
      export const mount = (app, element) => createRoot(element).render(createElement(StrictMode, null, app));`,
  },
};

export type ReactVersion = keyof typeof REACT;

/** The last two rules would spoil the extension, if they reached it. */
const PAGE = `<!doctype html>
<meta charset="utf-8"><base href="${BASE}"><title>Argo CD</title>
<style>
  body { margin: 0; font: 14px system-ui, sans-serif; }
  .theme-light { --back: #dee6eb; --front: #fff; color: #363c4a; }
  .theme-dark { --back: #100f0f; --front: #303237; color: #dee6eb; }
  #app > div { min-height: 100vh; background: var(--back); }
  .bar { display: flex; align-items: center; gap: 8px; padding: 8px 20px; }
  .bar h1 { margin: 0 auto 0 0; font-size: 16px; }
  .status-panel { display: flex; padding-bottom: 5px; background: var(--front); }
  .own { margin-top: 5px; padding: 5px 20px; font-size: 12px; }
  .own div { font-size: 22px; }
  .sliding-panel { padding: 12px 20px 20px; }
  .sliding-panel > button { display: block; margin: 0 0 8px auto; }
  .sliding-panel > div, .status-panel > div:not(.own) { border: 9px solid red; letter-spacing: 4px; text-transform: uppercase; }
  section, dialog, .page, .card, .mark { display: none !important; }
</style>
<div id="app"></div><script src="main.js"></script><script defer src="extensions.js"></script>`;

const bundles: Partial<Record<ReactVersion, Promise<string>>> = {};

async function bundle(version: ReactVersion) {
  const { alias, mount } = REACT[version];
  const { outputFiles } = await build({
    entryPoints: [join(HERE, 'argocd-ui-page.ts')],
    bundle: true,
    write: false,
    alias,
    define: { 'process.env.NODE_ENV': '"development"' },
    plugins: [
      {
        name: 'mount',
        setup(bundler) {
          bundler.onResolve({ filter: /^mount$/ }, ({ path }) => ({ path, namespace: 'mount' }));
          bundler.onLoad({ filter: /^/, namespace: 'mount' }, () => ({ contents: mount, resolveDir: HERE }));
        },
      },
    ],
  });
  return outputFiles[0].text;
}

export async function serveArgocdUi(version: ReactVersion, argocdServer: string) {
  // argocd-server itself reads extensions only from /tmp/extensions, which other programs on the machine may use.
  const scripts = new Map([
    ['main.js', await (bundles[version] ??= bundle(version))],
    ['extensions.js', readFileSync(join(dirname(await command()), 'extension-rollingsync.js'), 'utf8')],
  ]);
  const streams = new Set<() => void>();
  const calls: string[] = [];
  const server = createServer((request, response) => {
    const { url, method, headers } = request;
    if (!url.startsWith(BASE)) return void response.writeHead(404).end();
    const path = url.slice(BASE.length);
    if (scripts.has(path)) return void response.setHeader('Content-Type', 'text/javascript').end(scripts.get(path));
    if (!/^(api|extensions)\//.test(path)) return void response.setHeader('Content-Type', 'text/html').end(PAGE);
    calls.push(`${method} ${path.split('?')[0]}`);
    const onward = forward(`${argocdServer}/${path}`, { method, headers, agent: false }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers);
      answer.on('error', () => response.destroy()).pipe(response);
    });
    const end = () => void response.end();
    if (path.includes('/api/stream')) streams.add(end);
    response.on('error', () => {});
    response.on('close', () => {
      streams.delete(end);
      onward.destroy();
    });
    pipeline(request, onward, () => {});
    onward.on('error', () => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${BASE}`,
    /** Each call that has been passed on, such as `GET api/v1/applications`. */
    calls,
    /** For each open stream, a function that ends it. */
    streams,
    close: () => server.close().closeAllConnections(),
  };
}
