/**
 * The repositories and credential templates that Argo CD up to 2.14 also reads from `argocd-cm`. An entry there holds no
 * secret itself, but names keys of Secrets in Argo CD's namespace.
 */
import type { ConfigMap, Secret } from '../api/kubernetes.ts';
import { isObject, type Json, type JsonObject } from '../lib/json.ts';
import { yaml } from '../lib/on-demand.ts';
import { longestPrefix, normalizeRepoURL } from './repository-url.ts';
import { secretText } from './secrets.ts';

export interface LegacySources {
  /** `argocd-cm`, or undefined if the installed Argo CD does not read credentials from it. */
  config(): Promise<ConfigMap | undefined> | ConfigMap | undefined;
  /** A Secret in Argo CD's namespace. It need not have a label. */
  secret(name: string): Promise<Secret | undefined>;
}

/** Fields of the repo-server's Repository message. */
export type Settings = Record<string, string | boolean | undefined>;
type Kinds = Record<string, 'string' | 'number' | 'boolean'>;

interface Entry {
  /** Where it is, for messages. */
  path: string;
  url: string;
  /** By their names in lower case, since Argo CD accepts them in any case. */
  fields: Map<string, Json | undefined>;
}

export const LEGACY_KEYS = { repositories: 'repositories', templates: 'repository.credentials' };

const TEMPLATE_FIELDS: Kinds = {
  githubAppID: 'number',
  githubAppInstallationID: 'number',
  githubAppEnterpriseBaseUrl: 'string',
  enableOCI: 'boolean',
};
const REPOSITORY_FIELDS: Kinds = {
  ...TEMPLATE_FIELDS,
  ...{ type: 'string', name: 'string', proxy: 'string' },
  ...{ insecure: 'boolean', insecureIgnoreHostKey: 'boolean', enableLfs: 'boolean' },
};
/** For each setting, the field of an entry that refers to its value. */
const SECRET_FIELDS = {
  username: 'usernameSecret',
  password: 'passwordSecret',
  sshPrivateKey: 'sshPrivateKeySecret',
  tlsClientCertData: 'tlsClientCertDataSecret',
  tlsClientCertKey: 'tlsClientCertKeySecret',
  githubAppPrivateKey: 'githubAppPrivateKeySecret',
  gcpServiceAccountKey: 'gcpServiceAccountKey',
};

/** Look-ups reject if the entry that applies is unreadable. */
export class LegacyCredentials {
  private readonly parsed = new Map<string, { text: string; entries: Entry[] }>();
  /** A release resolves all its sources at once, so they share these reads. A Secret is not kept afterwards. */
  private readonly reading = new Map<string, Promise<Secret | undefined>>();

  constructor(private readonly sources: LegacySources) {}

  /** `url` is normalised. */
  async repository(url: string): Promise<(Settings & { repo: string }) | undefined> {
    const entry = (await this.entries(LEGACY_KEYS.repositories)).find((one) => normalizeRepoURL(one.url) === url);
    if (!entry) return undefined;
    // Argo CD trims the values of a repository, but not those of a template.
    const secrets = await this.secretsOf(entry, (value) => value.trim());
    return { ...settingsOf(entry, REPOSITORY_FIELDS), ...secrets, repo: entry.url };
  }

  /** `url` is normalised. */
  async template(url: string): Promise<Settings | undefined> {
    const entry = longestPrefix(url, await this.entries(LEGACY_KEYS.templates), (one) => one.url);
    return entry && { ...settingsOf(entry, TEMPLATE_FIELDS), ...(await this.secretsOf(entry, (value) => value)) };
  }

  private async entries(key: string): Promise<Entry[]> {
    const text = (await this.sources.config())?.data?.[key];
    if (!text) return [];
    const last = this.parsed.get(key);
    const entries = last?.text === text ? last.entries : entriesIn(text, key);
    this.parsed.set(key, { text, entries });
    return entries;
  }

  private async secretsOf({ path, fields }: Entry, tidy: (value: string) => string): Promise<Settings> {
    const values = Object.entries(SECRET_FIELDS).map(async ([setting, field]): Promise<[string, string]> => {
      const ref = fields.get(field.toLowerCase()) ?? undefined;
      if (ref === undefined) return [setting, ''];
      const { name, key }: JsonObject = isObject(ref) ? ref : {};
      if (typeof name !== 'string' || name === '' || typeof key !== 'string') {
        throw new Error(`${path}.${field}: needs a name and a key`);
      }
      const secret = await this.secret(name);
      if (!secret) throw new Error(`${path}.${field}: there is no Secret ${name}`);
      return [setting, tidy(secretText(secret, key))];
    });
    return Object.fromEntries((await Promise.all(values)).filter(([, value]) => value !== ''));
  }

  private secret(name: string): Promise<Secret | undefined> {
    const read = this.reading.get(name) ?? this.sources.secret(name).finally(() => this.reading.delete(name));
    this.reading.set(name, read);
    return read;
  }
}

function entriesIn(text: string, key: string): Entry[] {
  const list = parseQuietly(text);
  if (!Array.isArray(list) || !list.every(isObject))
    throw new Error(`argocd-cm: ${key} must be a YAML list of objects`);
  return list.map((item, index) => {
    const fields = new Map(Object.entries(item).map(([name, value]) => [name.toLowerCase(), value]));
    const url = fields.get('url');
    return { path: `argocd-cm: ${key}[${index}]`, url: typeof url === 'string' ? url : '', fields };
  });
}

/** The parser's error is dropped, since it quotes the text, in which a URL may have a password. */
function parseQuietly(text: string): unknown {
  try {
    return yaml().parse(text, { version: '1.1', uniqueKeys: false, logLevel: 'error' }) ?? [];
  } catch {
    return undefined;
  }
}

function settingsOf({ path, fields }: Entry, kinds: Kinds): Settings {
  const settings: Settings = {};
  for (const [name, kind] of Object.entries(kinds)) {
    const value = fields.get(name.toLowerCase());
    if (!value) continue;
    // Argo CD reads `name: 1` as the text "1".
    if (typeof value === 'object' || (kind !== 'string' && typeof value !== kind)) {
      throw new Error(`${path}.${name}: must be a ${kind}`);
    }
    settings[name] = kind === 'boolean' ? true : String(value);
  }
  return settings;
}
