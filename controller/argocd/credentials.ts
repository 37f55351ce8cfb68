/** Finds the credentials for a repository among Argo CD's `repository` and `repo-creds` Secrets. */
import { escape, unescape } from 'node:querystring';
import type { Secret } from '../api/kubernetes.ts';
import type { LegacyCredentials, Settings } from './legacy-credentials.ts';
import { longestPrefix, normalizeRepoURL, REDACTED, redactURL, secretsInURL } from './repository-url.ts';
import { SECRET_TYPE_LABEL, secretsOfType, secretText } from './secrets.ts';

/** The repo-server's Repository message. Apart from `repo`, a field is named as its key in a Secret. */
export interface Repository extends Settings {
  repo: string;
}

interface Keys {
  texts: string[];
  integers: string[];
  flags: string[];
}

const CONFIDENTIAL = [
  'password',
  'bearerToken',
  'sshPrivateKey',
  'tlsClientCertData',
  'tlsClientCertKey',
  'githubAppPrivateKey',
  'gcpServiceAccountKey',
  'azureServicePrincipalClientSecret',
];

const INHERITED: Keys = {
  texts: [
    ...CONFIDENTIAL,
    'username',
    'type',
    'githubAppEnterpriseBaseUrl',
    'proxy',
    'noProxy',
    'azureServicePrincipalClientId',
    'azureServicePrincipalTenantId',
    'azureActiveDirectoryEndpoint',
  ],
  integers: ['githubAppID', 'githubAppInstallationID'],
  flags: ['enableOCI', 'forceHttpBasicAuth', 'useAzureWorkloadIdentity', 'insecureOCIForceHttp'],
};

const OWN: Keys = {
  texts: [...INHERITED.texts, 'name', 'project'],
  integers: [...INHERITED.integers, 'depth'],
  flags: [...INHERITED.flags, 'insecure', 'insecureIgnoreHostKey', 'enableLfs'],
};

/** A repository that has any of these keys inherits nothing from a `repo-creds` Secret. */
const LOGINS = [
  'username',
  'password',
  'bearerToken',
  'sshPrivateKey',
  'tlsClientCertData',
  'githubAppPrivateKey',
  'useAzureWorkloadIdentity',
  'azureServicePrincipalClientSecret',
];

/**
 * Rejects if a Secret that applies is unreadable. Another project's Secret never applies. `legacy` is asked for the
 * repository, and then for a template, only where no Secret of that kind applies.
 */
export async function repositoryFor(
  repoURL: string,
  project: string,
  secrets: readonly Secret[],
  legacy?: LegacyCredentials,
): Promise<Repository> {
  const url = normalizeRepoURL(repoURL);
  const candidates = secretsOfType(secrets, 'repository').filter((secret) => urlOf(secret) === url);
  const scopedTo = (name: string): Secret | undefined =>
    candidates.find((secret) => secretText(secret, 'project') === name);
  const own = scopedTo(project) ?? scopedTo('');
  const repository: Repository = own
    ? { ...settingsOf(own, OWN), repo: secretText(own, 'url') }
    : ((await legacy?.repository(url)) ?? { repo: repoURL });
  if (LOGINS.some((key) => repository[key])) return repository;

  const template = longestPrefix(url, secretsOfType(secrets, 'repo-creds'), (secret) => secretText(secret, 'url'));
  const inherited = template ? settingsOf(template, INHERITED) : await legacy?.template(url);
  if (!inherited) return repository;
  const flags = Object.fromEntries(INHERITED.flags.map((key) => [key, inherited[key] ?? false]));
  return { ...inherited, ...repository, ...flags, inheritedCreds: true };
}

/** Whether `repositoryFor` may read this `repository` or `repo-creds` Secret, for some project. */
export function appliesTo(secret: Secret, repoURL: string): boolean {
  const url = normalizeRepoURL(repoURL);
  const isTemplate = secret.metadata.labels?.[SECRET_TYPE_LABEL] === 'repo-creds';
  return isTemplate ? url.startsWith(urlOf(secret)) : url === urlOf(secret);
}

/** What a chart's dependencies are fetched with. In a template, `repo` is the prefix of the URLs that it applies to. */
export interface DependencyCredentials {
  repositories: Repository[];
  templates: Repository[];
}

/**
 * The repositories and credential templates of some types whose URLs are `permitted`. An unreadable Secret is left out,
 * so that it fails only the charts that need it.
 */
export async function dependencyCredentials(
  secrets: readonly Secret[],
  types: string[],
  permitted: (url: string) => boolean,
): Promise<DependencyCredentials> {
  const readAll = async (
    kind: 'repository' | 'repo-creds',
    read: (url: string, secret: Secret) => Promise<Repository> | Repository,
  ): Promise<Repository[]> => {
    const reads = secretsOfType(secrets, kind)
      .filter((secret) => types.includes(secretText(secret, 'type')) && permitted(secretText(secret, 'url')))
      .map(async (secret) => read(secretText(secret, 'url'), secret));
    return (await Promise.allSettled(reads)).flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  };
  const templates = secretsOfType(secrets, 'repo-creds');
  return {
    repositories: await readAll('repository', (url, secret) =>
      repositoryFor(url, secretText(secret, 'project'), [secret, ...templates]),
    ),
    templates: await readAll('repo-creds', (repo, secret) => ({ ...settingsOf(secret, INHERITED), repo })),
  };
}

/**
 * Redacts the repository's credentials from a message, since Git, Helm and their hosts may quote what they were sent.
 */
export function withoutCredentials(message: string, repository: Repository): string {
  const text = (key: string): string => String(repository[key] ?? '');
  const secrets = [...CONFIDENTIAL.map(text), ...secretsInURL(repository.repo), ...secretsInURL(text('proxy'))];
  if (text('password')) secrets.push(`${text('username')}:${text('password')}`);
  // A username without a password is a token.
  else secrets.push(text('username'));
  return secrets
    .flatMap(spellingsOf)
    .filter((secret) => secret !== '')
    .sort((a, b) => b.length - a.length)
    .reduce((rest, secret) => rest.replaceAll(secret, REDACTED), message)
    .replace(/\b[a-z]{2,10}:\/\/[^\s"'`]+/gi, redactURL);
}

function spellingsOf(secret: string): string[] {
  const plain = [secret, secret.trim(), unescape(secret)];
  return plain.flatMap((text) => [
    text,
    escape(text),
    JSON.stringify(text).slice(1, -1),
    Buffer.from(text).toString('base64'),
  ]);
}

function urlOf(secret: Secret): string {
  return normalizeRepoURL(secretText(secret, 'url'));
}

/** Omits empty texts and zeros, so that those settings can be inherited from a `repo-creds` Secret. */
function settingsOf(secret: Secret, { texts, integers, flags }: Keys): Settings {
  const present = (key: string): boolean => secret.data?.[key] !== undefined;
  const checked = (key: string, form: RegExp, expected: string): string => {
    const value = secretText(secret, key);
    if (!form.test(value)) throw new Error(`Secret ${secret.metadata.name}: data.${key} must be ${expected}`);
    return value;
  };
  const settings: Settings = {};
  for (const key of texts) {
    const value = secretText(secret, key);
    if (value !== '') settings[key] = value;
  }
  for (const key of integers.filter(present)) {
    const value = BigInt(checked(key, /^[+-]?\d{1,18}$/, 'an integer'));
    if (value !== 0n) settings[key] = String(value);
  }
  for (const key of flags.filter(present)) {
    settings[key] = /^[1t]/i.test(checked(key, /^([01tfTF]|[Tt]rue|TRUE|[Ff]alse|FALSE)$/, 'true or false'));
  }
  return settings;
}
