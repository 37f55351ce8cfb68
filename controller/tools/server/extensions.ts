/** The proxy extensions that lead here. Each has a secret of its own, which proves that Argo CD let the user invoke it. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../lib/errors.ts';
import { isSameSecret } from '../dashboard/access.ts';
import type { ServerOptions } from './options.ts';
import { READING_EXTENSION, STEERING_EXTENSION } from './protocol.ts';

export const SECRET_HEADER = 'Rollingsync-Secret';

const SHORTEST_SECRET = 32;

export interface Extension {
  name: string;
  purpose: 'reading' | 'steering';
  /** Argo CD grants the extension to this group only. */
  group?: string;
}

export class Extensions {
  readonly #secrets = new Map<Extension, string>();

  /** Fails unless each extension has a good secret of its own. No error quotes a secret. */
  constructor(options: Pick<ServerOptions, 'secretsDir' | 'readOnly' | 'groupExtensions'>) {
    const all: Extension[] = [{ name: READING_EXTENSION, purpose: 'reading' }];
    if (!options.readOnly) all.push({ name: STEERING_EXTENSION, purpose: 'steering' });
    for (const { extension, group } of options.groupExtensions) {
      if (all.some(({ name }) => name === extension)) {
        throw new Error(`--group-extension: the name ${extension} is taken by another extension`);
      }
      all.push({ name: extension, purpose: 'steering', group });
    }
    for (const extension of all) {
      const secret = readSecret(options.secretsDir, extension.name);
      const twin = this.withSecret(secret);
      if (twin) throw new Error(`${twin.name} and ${extension.name} have the same secret, so either would do for both`);
      this.#secrets.set(extension, secret);
    }
  }

  withSecret(given: string): Extension | undefined {
    return [...this.#secrets].filter(([, secret]) => isSameSecret(given, secret))[0]?.[0];
  }

  /** A key that all replicas share, and that no user knows. */
  get key(): string {
    return [...this.#secrets.values()].join('\n');
  }
}

function readSecret(folder: string, extension: string): string {
  const file = join(folder, extension);
  let secret: string;
  try {
    // Argo CD trims the value too.
    secret = readFileSync(file, 'utf8').trim();
  } catch (error) {
    throw new Error(`cannot read the secret of the extension ${extension}: ${messageOf(error)}`);
  }
  if (secret.length < SHORTEST_SECRET || !/^[!-~]+$/.test(secret)) {
    throw new Error(
      `the secret in ${file} must have at least ${SHORTEST_SECRET} characters, of ASCII without spaces; "openssl rand -hex 32" makes one`,
    );
  }
  return secret;
}
