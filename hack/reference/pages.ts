/** The pages of the manual that have generated regions, by their paths in the project. */
import { readFileSync } from 'node:fs';
import { ROLLOUT_DIFF_SCHEMA } from '../../controller/api/diff-schema.ts';
import { POLICY_SCHEMA } from '../../controller/api/policy-schema.ts';
import { ROLLOUT_SCHEMA } from '../../controller/api/rollout-schema.ts';
import { commandRegions } from './commands.ts';
import { fieldRegions } from './fields.ts';
import { fillRegions } from './regions.ts';
import { serverRegions, settingRegions } from './settings.ts';

export function referencePages(): Map<string, string> {
  const regions = {
    'docs/reference/commands.md': commandRegions(),
    'docs/reference/controller.md': settingRegions(),
    'docs/reference/server.md': serverRegions(),
    'docs/reference/rollout-policy.md': fieldRegions(POLICY_SCHEMA),
    'docs/reference/diffs.md': fieldRegions(ROLLOUT_DIFF_SCHEMA),
    'docs/reference/applicationset-rollout.md': fieldRegions(ROLLOUT_SCHEMA),
  };
  return new Map(
    Object.entries(regions).map(([path, texts]) => {
      const page = readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
      return [path, fillRegions(path, page, texts)];
    }),
  );
}
