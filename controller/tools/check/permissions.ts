/** Asks the API server whether the controller's service account may do what it needs to. */
import { DIFFS } from '../../api/diff.ts';
import { PIECES } from '../../api/piece.ts';
import { SNAPSHOTS } from '../../api/snapshot.ts';
import type { KubeObject, Resource } from '../../api/kubernetes.ts';
import { hasStatus, type KubeApi } from '../../kube/api.ts';
import { formatList } from '../../lib/text.ts';
import type { InstallationReport } from '../../runtime/takeover/report.ts';
import { findController, type Account, type Installed } from './controller.ts';
import type { Need } from './needs.ts';

interface Review extends KubeObject {
  spec: { user: string; groups: string[]; resourceAttributes: Need };
  status?: { allowed?: boolean };
}

/** Creating one stores nothing. */
const REVIEWS: Resource = {
  group: 'authorization.k8s.io',
  version: 'v1',
  kind: 'SubjectAccessReview',
  plural: 'subjectaccessreviews',
};
const READ_VERBS = ['get', 'list', 'watch'];
const MAX_NAMESPACES = 5;

export interface PermissionFindings {
  report: InstallationReport;
  controllerIsInstalled: boolean;
}

export async function checkPermissions(api: KubeApi, account: Account, needs: Need[]): Promise<PermissionFindings> {
  const allows = reviewer(api, account);
  const installed = await findController(api, account);
  const isDeployed = installed.mode !== undefined;
  let answers: boolean[];
  try {
    answers = await Promise.all(needs.map(allows));
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    return skipped(
      "You may not create SubjectAccessReviews, so the controller's permissions are unchecked.",
      isDeployed,
    );
  }
  const who = `The service account ${account.namespace}/${account.name}`;
  const allowed = needs.filter((_, index) => answers[index]);
  const controllerIsInstalled = isDeployed || allowed.length > 0;
  if (!controllerIsInstalled && !account.given) {
    return skipped(
      `${who} has none: check again once rollingsync is installed, or name its account with --service-account.`,
      false,
    );
  }
  const denied = needs.filter((_, index) => !answers[index]);
  return { report: judge(who, installed, allowed, denied), controllerIsInstalled };
}

function skipped(message: string, controllerIsInstalled: boolean): PermissionFindings {
  return { report: { check: 'Permissions', result: 'Skipped', message, problems: [] }, controllerIsInstalled };
}

function judge(who: string, { accountExists, mode }: Installed, allowed: Need[], denied: Need[]): InstallationReport {
  const check = 'Permissions';
  if (accountExists === false) return { check, result: 'Failed', message: `${who} does not exist.`, problems: [] };
  if (denied.length === 0)
    return { check, result: 'OK', message: `${who} has all that these sets need.`, problems: [] };
  // The dry run's manifests empty the roles for writing, which also hold the few reads that only a writer needs.
  const onlyReads = allowed.every(({ verb }) => READ_VERBS.includes(verb));
  const cannotList = denied.some(
    ({ verb, resource }) =>
      ['list', 'watch'].includes(verb) && ![DIFFS.plural, SNAPSHOTS.plural, PIECES.plural].includes(resource),
  );
  if (mode !== 'writing' && onlyReads && !cannotList) {
    const message = `${who} may only read, as in a dry run. Check again once it may write.`;
    return { check, result: 'Skipped', message, problems: [] };
  }
  return { check, result: 'Failed', message: `${who} lacks some.`, problems: describe(denied) };
}

/** Asks first about all namespaces and names at once, so that a ClusterRole costs one review for any number of them. */
function reviewer(api: KubeApi, { namespace, name }: Account): (need: Need) => Promise<boolean> {
  const user = `system:serviceaccount:${namespace}:${name}`;
  const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`, 'system:authenticated'];
  const asked = new Map<string, Promise<boolean>>();
  const ask = (resourceAttributes: Need): Promise<boolean> => {
    const key = JSON.stringify(resourceAttributes);
    const answer =
      asked.get(key) ??
      api
        .create<Review>(REVIEWS, { metadata: { name: '' }, spec: { user, groups, resourceAttributes } })
        .then(({ status }) => status?.allowed === true);
    asked.set(key, answer);
    return answer;
  };
  return async (need) => (await ask({ ...need, namespace: '', name: undefined })) || ask(need);
}

/** One line for each resource, such as `It may not create, patch applications.argoproj.io in team-a, team-b`. */
function describe(denied: Need[]): string[] {
  const targets = new Map<string, Map<string, string[]>>();
  for (const { verb, group, resource, subresource, namespace, name } of denied) {
    const target = [resource, group && `.${group}`, subresource && `/${subresource}`, name && ` ${name}`].join('');
    const verbs = targets.get(target) ?? new Map<string, string[]>();
    targets.set(target, verbs.set(namespace, [...(verbs.get(namespace) ?? []), verb]));
  }
  const places = new Map<string, string[]>();
  for (const [target, verbs] of targets) {
    for (const [namespace, list] of verbs) {
      const what = `${list.join(', ')} ${target}`;
      places.set(what, [...(places.get(what) ?? []), namespace || 'all namespaces']);
    }
  }
  return [...places].map(([what, where]) => `It may not ${what} in ${formatList(where.sort(), MAX_NAMESPACES)}`);
}
