/** The UI extension. Argo CD loads it as a script, beside those of other extensions. */
import { argocd } from './argocd.ts';
import { Flyout } from './flyout.tsx';
import { island } from './island.tsx';
import { SetTab } from './set-tab.tsx';
import { StatusItem } from './status-item.tsx';

const { extensionsAPI } = argocd;
// The id is public: a link that ends in `?extension=rollingsync` opens the flyout.
extensionsAPI.registerStatusPanelExtension?.(island(StatusItem), 'Rollout', 'rollingsync', island(Flyout));
extensionsAPI.registerResourceExtension(island(SetTab), 'argoproj.io', 'ApplicationSet', 'Rollout', {
  icon: 'fa-stream',
});
