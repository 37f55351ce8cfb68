const encoded = (data: object) =>
  Object.fromEntries(Object.entries(data).map(([key, text]) => [key, Buffer.from(text).toString('base64')]));

export function secretOf(name: string, type: string, data: object, labels = {}) {
  return { metadata: { name, labels: { 'argocd.argoproj.io/secret-type': type, ...labels } }, data: encoded(data) };
}

export function clusterSecret(name: string, labels = {}, config = '{}') {
  return secretOf(name, 'cluster', { name, server: `https://${name}.example.com`, config }, labels);
}

export function setOf(name: string, generators: object[], project = 'default') {
  const steps = ['dev', 'prod'].map((env) => ({ matchExpressions: [{ key: 'env', operator: 'In', values: [env] }] }));
  const source = { repoURL: `https://git.example.com/${name}.git`, targetRevision: 'main', path: 'service' };
  const template = {
    metadata: { name: `${name}-{{name}}`, labels: { env: 'dev' } },
    spec: { project, source, destination: { name: '{{name}}', namespace: name } },
  };
  return {
    metadata: { name },
    spec: { generators, template, strategy: { type: 'RollingSync', rollingSync: { steps } } },
  };
}
