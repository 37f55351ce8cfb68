/** `rollingsync dashboard`: follows the cluster and serves the page until it is interrupted. */
import { redactURL } from '../../argocd/repository-url.ts';
import { connect } from '../../kube/connection.ts';
import type { KubeOptions } from '../../runtime/options/kube-options.ts';
import { whoAmI } from '../controls/apply.ts';
import { SetReader } from '../view/reader.ts';
import { notShown } from './access.ts';
import { applyControlRequest } from './actions.ts';
import { findArgocdUrl } from './argocd-url.ts';
import { diffForDialog } from './diff.ts';
import { Feed } from './feed.ts';
import { Permissions } from './permissions.ts';
import { serveDashboard } from './server.ts';

export interface DashboardOptions extends KubeOptions {
  allNamespaces?: boolean;
  selector?: string;
  port?: number;
  argocdUrl?: string;
  readOnly?: boolean;
}

export async function runDashboard(options: DashboardOptions): Promise<void> {
  const { kubeconfig, context, port = 0, readOnly = false } = options;
  const connection = await connect({ kubeconfig, context, namespace: options.namespace, attended: true });
  const namespace = options.allNamespaces ? undefined : connection.namespace;
  const permissions = new Permissions(connection, () => feed.changed());
  const feed: Feed = new Feed(() => reader.views(), {
    outOfDate: () => reader.outOfDate(),
    maySteer: (set) => !readOnly && permissions.maySteer(set),
    viewOfLane: (lane) => reader.view(lane),
  });
  const reader = new SetReader({
    connection,
    namespace,
    labelSelector: options.selector,
    ifLarge: 'listLater',
    onChange: () => feed.changed(),
  });
  try {
    const [signer, argocdUrl] = await Promise.all([
      whoAmI(connection),
      options.argocdUrl ?? findArgocdUrl(connection, connection.namespace),
      reader.start(),
    ]);
    const server = redactURL(connection.transport.target.cluster.server);
    const dashboard = await serveDashboard({
      port,
      // The build puts the page beside the command's chunks.
      files: new URL('dashboard/', import.meta.url),
      session: { server, namespace, user: signer.user, readOnly, argocdUrl },
      feed,
      diff: (query) => diffForDialog(connection, reader, query),
      control(request) {
        if (!reader.view(request.set)) throw notShown(request.set);
        return applyControlRequest(connection, request, signer);
      },
    });
    console.log(dashboard.url);
    console.error(`Whoever has this link can ${readOnly ? 'see' : 'see and steer'} your rollouts. Ctrl-C ends it.`);
    await new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
    dashboard.close();
  } finally {
    reader.stop();
    connection.close();
  }
}
