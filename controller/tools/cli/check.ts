/** `rollingsync check`: reads the cluster, and prints a verdict for each set. */
import type { Command } from 'commander';
import { APPLICATION_SETS, type ApplicationSet } from '../../api/applicationset.ts';
import { PARAMETERS_CONFIG_MAP } from '../../argocd/parameters.ts';
import type { Connection } from '../../kube/connection.ts';
import { messageOf } from '../../lib/errors.ts';
import { isOptedIn } from '../../reconcile/world/sharing.ts';
import type { ControllerOptions } from '../../runtime/options/options.ts';
import {
  exitCodeOf,
  type HandbackReport,
  type InstallationReport,
  type SetReport,
} from '../../runtime/takeover/report.ts';
import { installationLines, linesOf } from '../../runtime/takeover/text.ts';
import { createLog } from '../../runtime/telemetry/logger.ts';
import { judgeCrds, readSchemas } from '../check/crds.ts';
import { judgeFleet, unservedNamespaceNotes } from '../check/fleet.ts';
import { Needs } from '../check/needs.ts';
import { checkPermissions } from '../check/permissions.ts';
import { NOT_CALLED, RepoServerCalls } from '../check/repo-server.ts';
import { readSettings } from '../check/settings.ts';
import { takeSnapshot } from '../check/snapshot.ts';
import { CANNOT_TELL, type CheckOptions } from './check-command.ts';
import { whereElse, withCluster } from './cluster.ts';
import { complain, perform, print, printData } from './output.ts';

const USUAL_ACCOUNT = 'rollingsync';

interface CheckResult {
  sets: (SetReport | HandbackReport)[];
  /** Empty for a handback, which needs nothing of ours. */
  installation: InstallationReport[];
  notes: string[];
}

export function check(name: string | undefined, command: Command): Promise<void> {
  const flags = command.opts<CheckOptions>();
  return perform(async () => {
    try {
      const { sets, installation, notes } = await withCluster(flags, (connection) =>
        checkSets(connection, name, command, process.env),
      );
      for (const note of notes) complain('warning', note);
      if (flags.output) await printData({ sets, installation }, flags.output);
      else print([...installationLines(installation), ...linesOf(sets)].map((line) => [line]));
      return exitCodeOf(sets, installation);
    } catch (error) {
      complain('error', messageOf(error));
      return CANNOT_TELL;
    }
  });
}

async function checkSets(
  given: Connection,
  name: string | undefined,
  command: Command,
  ownEnv: NodeJS.ProcessEnv,
): Promise<CheckResult> {
  const flags = command.opts<CheckOptions>();
  const { connection, parameters, env, options } = await readSettings(given, command, ownEnv);
  const sets = await findSets(connection, flags.allNamespaces ? undefined : given.namespace, name, options);
  const { handback = false } = flags;
  const hasRepoServer = namesRepoServer(flags, ownEnv);
  const repoServer = hasRepoServer ? new RepoServerCalls(options.repoServer) : undefined;
  const snapshot = await takeSnapshot({
    ...{ connection, options, env, sets, repoServer },
    parameters: parameters ?? {},
    log: createLog({ level: 'error', format: 'text' }),
    withRollouts: handback,
  });
  const unread = `${PARAMETERS_CONFIG_MAP} may not be read, so settings that no flag gives are at their defaults.`;
  const unserved = handback ? [] : unservedNamespaceNotes(sets, connection.namespace, options.namespaces);
  const needs = new Needs(connection.namespace, options.namespaces.length > 0);
  try {
    return {
      sets: await judgeFleet(sets, snapshot.world, { ...options, handback, hasRepoServer, connection }, needs),
      installation: handback
        ? []
        : [...(await checkInstallation(given, connection.namespace, flags, needs)), repoServer?.report() ?? NOT_CALLED],
      notes: [...options.notes, ...(parameters ? [] : [unread]), ...snapshot.notes, ...unserved],
    };
  } finally {
    await snapshot.close();
  }
}

async function checkInstallation(
  connection: Connection,
  home: string,
  { serviceAccount }: CheckOptions,
  needs: Needs,
): Promise<InstallationReport[]> {
  const account = {
    namespace: serviceAccount?.namespace ?? home,
    name: serviceAccount?.name ?? USUAL_ACCOUNT,
    given: serviceAccount !== undefined,
  };
  const [schemas, { report, controllerIsInstalled }] = await Promise.all([
    readSchemas(connection),
    checkPermissions(connection, account, needs.all),
  ]);
  return [judgeCrds(schemas, controllerIsInstalled, needs.hasLanes, needs.hasPieces), report];
}

/** Whether there is a repo-server address to use. The default address works only from inside the cluster. */
function namesRepoServer({ argocdRepoServer }: CheckOptions, env: NodeJS.ProcessEnv): boolean {
  return [argocdRepoServer, env.ARGOCD_APPLICATIONSET_CONTROLLER_REPO_SERVER, env.KUBERNETES_SERVICE_HOST].some(
    Boolean,
  );
}

/** Finding no set is an error, so that a wrong namespace is not mistaken for a clean result. */
async function findSets(
  connection: Connection,
  namespace: string | undefined,
  name: string | undefined,
  { shardSelector: labelSelector, onlyManaged }: ControllerOptions,
): Promise<ApplicationSet[]> {
  const sets = await connection.select(
    { resource: APPLICATION_SETS, namespace, labelSelector },
    (set: ApplicationSet) => {
      const wanted = name === undefined ? !onlyManaged || isOptedIn(set) : set.metadata.name === name;
      return wanted ? set : undefined;
    },
  );
  if (sets.length > 0) return sets;
  const what = name ?? (onlyManaged ? 'that has opted in' : '');
  const where = namespace === undefined ? 'in any namespace' : `in namespace ${namespace}`;
  const hint = await whereElse(connection, { namespace, name });
  throw new Error(['there is no ApplicationSet', what, where].filter(Boolean).join(' ') + hint);
}
