// The ESLint rule that keeps the folders of controller/ in layers.
import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../controller', import.meta.url));

/** Every folder, lowest first. A file may import from its own folder and from earlier ones, so no cycle can form. */
const LAYERS = `
  lib
  api api/stored
  kube
  diff
  argocd argocd/application argocd/manifests
  generate/template/values generate/template/yaml generate/template/time generate/template/go
  generate/template/functions generate/template
  generate/sources generate/scm generate/scm/providers generate/generators
  rollout/topology rollout/release rollout/application rollout/prerequisites rollout/stage rollout/status rollout/transitions
  rollout/deletion rollout/lanes rollout
  reconcile/outbound reconcile/workloads reconcile/world reconcile/desired reconcile/applications reconcile/tasks
  reconcile/diffs reconcile/releases reconcile/state reconcile/status reconcile/prerequisites reconcile/deletion
  reconcile/lane reconcile/lanes reconcile
  runtime/telemetry runtime/webhook runtime/options runtime/takeover runtime
  tools/lookup tools/controls tools/view tools/check tools/plan tools/dashboard tools/server tools/dashboard/page
  tools/extension tools/cli
  .
`
  .trim()
  .split(/\s+/);

const folderOf = (file) => relative(ROOT, dirname(file)).replaceAll(sep, '/') || '.';

export const layers = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    const from = folderOf(context.filename);
    const check = ({ source: node }) => {
      if (!node?.value?.startsWith('.') || node.value.endsWith('/package.json')) return;
      const to = folderOf(join(dirname(context.filename), node.value));
      const unlisted = [from, to].find((folder) => !LAYERS.includes(folder));
      if (unlisted) context.report({ node, message: `Give ${unlisted}/ its place in hack/layers.mjs.` });
      else if (LAYERS.indexOf(to) > LAYERS.indexOf(from)) {
        context.report({ node, message: `${from}/ may not import from ${to}/, which is a later layer.` });
      }
    };
    return { 'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration': check };
  },
};
