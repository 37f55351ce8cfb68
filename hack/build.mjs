// Bundles the command into dist/. Each subcommand is a chunk of its own, so a command loads only what it runs.
import { build } from 'esbuild';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, join, resolve } from 'node:path';

// The packages that are named after the folder are left out of the bundle, for a test that watches what is done with them.
const [outdir = 'dist', ...unbundled] = process.argv.slice(2);

// client-node's KubeConfig imports every generated API class and an HTTP client, for two methods that we don't call.
const unusedByKubeConfig = {
  './gen/index.js': 'export const createConfiguration = undefined, ServerConfiguration = undefined;',
  'node-fetch': 'export const Headers = undefined;',
};

// Parts of kubernetes-fluent-client that we don't call, each of which would load all of client-node.
const unusedByFluentClient = {
  './watch.js': 'export const Watcher = undefined;',
  '../helpers.js': 'export const hasLogs = undefined;',
  '../upstream.js': 'export const Pod = undefined;',
};

/**
 * Bundles K8s() so that it uses our connection; controller/kube/fluent-bindings.ts says why. Only this build can load
 * `#fluent-client`, so code that runs from source fails instead of reaching the default kubeconfig's cluster.
 */
const fluentClient = {
  name: 'fluent-client',
  setup(bundler) {
    bundler.onResolve({ filter: /^#fluent-client$/ }, () => ({
      path: createRequire(import.meta.url).resolve('kubernetes-fluent-client/dist/fluent/index.js'),
    }));
    bundler.onResolve({ filter: /^/ }, ({ path, importer }) => {
      if (!/kubernetes-fluent-client[\\/]dist[\\/]fluent[\\/]/.test(importer)) return undefined;
      if (Object.hasOwn(unusedByFluentClient, path)) return { path, namespace: 'unused-by-fluent-client' };
      const replaced = ['../fetch.js', '@kubernetes/client-node', 'undici'].includes(path);
      return replaced ? { path: resolve('controller/kube/fluent-bindings.ts') } : undefined;
    });
    bundler.onLoad({ filter: /^/, namespace: 'unused-by-fluent-client' }, ({ path }) => ({
      contents: unusedByFluentClient[path],
    }));
  },
};

/**
 * What nearly every run loads. As one file, a package loads in a fraction of the time and memory. Every other package is
 * loaded from node_modules.
 */
const BUNDLED = [
  '@grpc/grpc-js',
  '@kubernetes/client-node/dist/config.js',
  'commander',
  'prom-client',
  'protobufjs',
  'string-width',
  'winston',
  'wrap-ansi',
].filter((name) => !unbundled.includes(name));

// What KubeConfig needs only for some kinds of login or proxy. These load from client-node's own folder, on first use.
const FROM_CLIENT_NODE = `import { createRequire } from 'node:module';
const load = (name) => createRequire(import.meta.resolve('@kubernetes/client-node'))(name);`;
const rareInKubeConfig = {
  'jsonpath-plus': `${FROM_CLIENT_NODE}
    export const JSONPath = (options) => load('jsonpath-plus').JSONPath(options);`,
  'socks-proxy-agent': `${FROM_CLIENT_NODE}
    export function SocksProxyAgent(...given) { return new (load('socks-proxy-agent').SocksProxyAgent)(...given); }`,
  'openid-client': `export const discovery = async (...given) => (await import('openid-client')).discovery(...given);
    export const refreshTokenGrant = async (...given) => (await import('openid-client')).refreshTokenGrant(...given);`,
};

// gRPC reads .proto files only for services that a server offers.
const unusedByGrpc = { '@grpc/proto-loader': 'export const loadSync = undefined;' };

/** By the file that imports them, the modules that are replaced. */
const REPLACED = [
  [/client-node[\\/]dist[\\/]\w+\.js$/, { ...unusedByKubeConfig, ...rareInKubeConfig }],
  [/grpc-js[\\/]/, unusedByGrpc],
];

const packages = {
  name: 'packages',
  setup(bundler) {
    bundler.onResolve({ filter: /^/ }, ({ path, importer, kind, namespace }) => {
      if (isBuiltin(path)) return { path, external: true };
      if (namespace === 'replaced') return undefined;
      const [, modules] = REPLACED.find(([from, modules]) => from.test(importer) && Object.hasOwn(modules, path)) ?? [];
      if (modules) return { path, namespace: 'replaced', pluginData: modules[path] };
      const ours = kind === 'entry-point' || path.startsWith('.');
      return ours || BUNDLED.includes(path) || isPackageFile(importer) ? undefined : { path, external: true };
    });
    bundler.onLoad({ filter: /^/, namespace: 'replaced' }, ({ pluginData }) => ({
      contents: pluginData,
      resolveDir: dirname(createRequire(import.meta.url).resolve('@kubernetes/client-node')),
    }));
  },
};

/** This project may itself be built inside a node_modules folder, when it is installed from Git. */
function isPackageFile(path) {
  return path.replace(process.cwd(), '').includes('node_modules');
}

function licences(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  return [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(join(folder, file), 'utf8'))].join(
      '\n\n',
    );
  });
}

rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ['controller/main.ts'],
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // V8 keeps the source in memory, at two bytes a character if one comment is not Latin-1. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: 'none',
  plugins: [fluentClient, packages],
  // Bundled CommonJS packages require Node's own modules.
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module';\nconst require = __createRequire(import.meta.url);",
  },
  metafile: true,
  logLevel: 'warning',
});
const forBrowsers = {
  bundle: true,
  minify: true,
  target: 'es2022',
  // esbuild ignores a tsconfig.json inside node_modules.
  jsx: 'automatic',
  jsxImportSource: 'preact',
  metafile: true,
  logLevel: 'warning',
};
const page = await build({
  ...forBrowsers,
  entryPoints: ['index.html', 'main.tsx', 'style.css', 'icon.svg'].map(
    (name) => `controller/tools/dashboard/page/${name}`,
  ),
  outdir: join(outdir, 'dashboard'),
  format: 'esm',
  loader: { '.html': 'copy', '.svg': 'copy' },
});
// Argo CD joins all extensions into one classic script, so ours is one function with its styles inside. Init containers
// copy it from this path.
const styles = await build({ ...forBrowsers, entryPoints: ['controller/tools/extension/style.css'], write: false });
const extension = await build({
  ...forBrowsers,
  entryPoints: ['controller/tools/extension/main.ts'],
  outfile: join(outdir, 'extension-rollingsync.js'),
  format: 'iife',
  define: { EXTENSION_CSS: JSON.stringify(styles.outputFiles[0].text) },
  // The semicolon ends the script before ours. It also keeps esbuild's "use strict" from applying to those after it.
  banner: { js: '/*! rollingsync (Apache-2.0), with Preact (MIT). See THIRD-PARTY-LICENSES.txt in its image. */;' },
});
const inputs = Object.keys({ ...metafile.inputs, ...page.metafile.inputs, ...extension.metafile.inputs });
writeFileSync(join(outdir, 'THIRD-PARTY-LICENSES.txt'), licences(inputs).join('\n\n\n'));
