import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT_ROOT } from '../stack/run.ts';

/** The memory limit in the manifests and the chart. */
export const CONTAINER_MIB = 1024;

/** The variables that the Dockerfile sets. No container runs here, so the heap's share of one becomes a size. */
export function imageEnvironment(): Record<string, string> {
  const dockerfile = readFileSync(join(PROJECT_ROOT, 'Dockerfile'), 'utf8').replace(
    /--max-old-space-size-percentage=(\d+)/,
    (_, percent: string) => `--max-old-space-size=${Math.floor((CONTAINER_MIB * Number(percent)) / 100)}`,
  );
  const variables = [...dockerfile.matchAll(/^ENV (\w+)="?(.*?)"?$/gm)];
  return Object.fromEntries(variables.map(([, name = '', value = '']) => [name, value]));
}
