import { diffSteps } from '../../../controller/argocd/manifests/step-diffs.ts';
import { compare } from '../../../controller/diff/compare.ts';

export const object = (kind, name, rest = {}, annotations?) => ({
  apiVersion: { Deployment: 'apps/v1', Job: 'batch/v1' }[kind] ?? 'v1',
  kind,
  metadata: { name, annotations },
  ...rest,
});

export const deployment = (name, container, spec = {}) =>
  object('Deployment', name, {
    spec: { ...spec, template: { spec: { containers: [{ name: 'web', ...container }] } } },
  });

const texts = (objects) => objects?.map((one) => JSON.stringify(one));

export const rendered = (objects, { again = undefined, ...rest } = {}) => ({
  manifests: texts(objects),
  again: texts(again),
  namespace: 'shop',
  names: [],
  labelValues: [],
  ...rest,
});

/** Each side is a list of objects, or the result of `rendered`. */
export function compared(before, after, rest = {}) {
  const side = (given) => (Array.isArray(given) ? rendered(given) : given);
  return compare({ before: side(before), after: side(after), sensitiveAnnotations: [], detail: {}, ...rest });
}

export const changedLines = ({ resources }) =>
  resources.flatMap(({ text }) => text.lines.filter((line) => /^[+-]/.test(line)));

/** Each step maps an environment to its objects before and after, or to an error. Its Application is `shop-ENV`. */
export function stepsOf(steps: Record<string, [object[], object[]] | Error>[], options = {}, asked = []) {
  const all = Object.assign({}, ...steps);
  const comparer = {
    async compare({ after: { name } }, { detail }) {
      const env = name.slice('shop-'.length);
      asked.push(env);
      if (all[env] instanceof Error) throw all[env];
      const [before, after] = all[env].map((objects) =>
        rendered(objects, { namespace: `ns-${env}`, names: [name, `ns-${env}`], labelValues: [env] }),
      );
      return compared(before, after, { detail });
    },
  };
  const change = (env) => ({ before: { name: `shop-${env}` }, after: { name: `shop-${env}` } });
  const inputs = steps.map((step, index) => ({ step: index + 1, applications: Object.keys(step).map(change) }));
  return diffSteps(comparer, inputs, options);
}
