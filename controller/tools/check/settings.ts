/** The controller's settings, as a command finds them: in its own flags and variables, or else in argocd-cmd-params-cm. */
import type { Command } from 'commander';
import { APP_PROJECTS } from '../../api/application.ts';
import { CONFIG_MAPS, type ConfigMap } from '../../api/kubernetes.ts';
import { PARAMETERS_CONFIG_MAP, PROGRESSIVE_SYNCS_KEY, variablesOf, type Parameters } from '../../argocd/parameters.ts';
import { Connection } from '../../kube/connection.ts';
import { readControllerOptions, type ControllerOptions } from '../../runtime/options/options.ts';
import { unlessForbidden } from './snapshot.ts';

const USUAL_NAMESPACE = 'argocd';
const READ_ONLY = { mayWrite: (): boolean => false };

export interface FoundSettings {
  /** It is in Argo CD's namespace, and refuses every write. */
  connection: Connection;
  /** Absent if this account may not read the ConfigMap. */
  parameters?: Parameters;
  env: NodeJS.ProcessEnv;
  options: ControllerOptions;
}

export async function readSettings(
  given: Connection,
  command: Command,
  ownEnv: NodeJS.ProcessEnv,
): Promise<FoundSettings> {
  const { argocdNamespace } = command.opts<{ argocdNamespace?: string }>();
  const connection = new Connection(given.transport, argocdNamespace ?? (await findArgocdNamespace(given)), READ_ONLY);
  const parameters = await parametersOf(connection);
  // Someone who runs the command intends to use steps, so progressive syncs are on unless the ConfigMap turns them off.
  const env = { ...variablesOf({ [PROGRESSIVE_SYNCS_KEY]: 'true', ...parameters }), ...ownEnv };
  return { connection, parameters, env, options: readControllerOptions(command, env) };
}

/** Argo CD's namespace: the connection's namespace if it has AppProjects, and otherwise `argocd`. */
async function findArgocdNamespace(connection: Connection): Promise<string> {
  const { namespace } = connection;
  if (namespace === USUAL_NAMESPACE) return namespace;
  const projects = await connection.list({ resource: APP_PROJECTS, namespace }).catch(unlessForbidden);
  return projects?.length ? namespace : USUAL_NAMESPACE;
}

function parametersOf(connection: Connection): Promise<Parameters | undefined> {
  return connection
    .get<ConfigMap>({ resource: CONFIG_MAPS, namespace: connection.namespace, name: PARAMETERS_CONFIG_MAP })
    .then((configMap) => configMap?.data ?? {}, unlessForbidden);
}
