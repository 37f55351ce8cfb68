/** `rollingsync plan`. */
import type { SetPlan } from '../plan/model.ts';
import { readManifests } from './manifests.ts';
import { EXIT, pageWidth, print, printData } from './output.ts';
import type { PlanOptions } from './plan-command.ts';
import { planMarkdown, setDiffLines } from './plan-diff.ts';
import { planManifests } from './plan-files.ts';
import { findingLines, planTree } from './plan-tree.ts';

export async function plan(options: PlanOptions): Promise<number> {
  checkDiffOptions(options);
  const manifests = await readManifests(options.filename, { recursive: options.recursive });
  const { items, findings } = await planManifests(manifests, options);
  if (options.output === 'markdown') {
    process.stdout.write(planMarkdown({ items, findings }, options));
  } else if (options.output) {
    await printData({ items, findings }, options.output);
  } else {
    print(
      items.flatMap((one, index) => [
        ...(index > 0 ? [[]] : []),
        ...planTree(one, pageWidth()),
        ...setDiffLines(one, options),
      ]),
    );
    if (findings.length > 0) print([...(items.length > 0 ? [[]] : []), ...findingLines(findings)], process.stderr);
  }
  const failed =
    items.some(({ diff }) => hasFailures(diff, options)) ||
    findings.some(({ severity }) => severity === 'error' || options.strict);
  return failed ? EXIT.error : EXIT.done;
}

/** A failure before the merge is like a warning, since the pull request may be what mends it. */
function hasFailures(diff: SetPlan['diff'], { strict }: PlanOptions): boolean {
  return diff?.steps.some(({ failures }) => failures.some(({ side }) => side === 'after' || strict)) ?? false;
}

function checkDiffOptions({ diff, revision, base, stat, output, argocdRepoServer }: PlanOptions): void {
  const given = { '--revision': revision, '--base': base, '--stat': stat, '-o markdown': output === 'markdown' };
  const [dependent] = Object.entries(given).find(([, value]) => value) ?? [];
  if (dependent && !diff) throw new Error(`${dependent} needs --diff`);
  if (diff && !argocdRepoServer)
    throw new Error("--diff needs --argocd-repo-server HOST:PORT, since Argo CD's repo-server renders the manifests");
  if (base && !revision) throw new Error('--base needs --revision');
  if (stat && output && output !== 'markdown')
    throw new Error(`--stat is for text and Markdown, and not for -o ${output}`);
}
