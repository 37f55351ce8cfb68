/** The set `shop`, with the Application `mine` of project `ours` in step 1, and `hush` of project `theirs` in step 2. */
import { observe } from '../../../../controller/argocd/application/observed.ts';
import { Rollouts } from '../../../../controller/tools/server/rollouts.ts';
import { viewsOf } from '../../../../controller/tools/view/lanes.ts';
import { SET, standingsOf, status } from '../view/fixtures.ts';

export const OUR_SOURCE = { repoURL: 'https://git.example.com/shop.git', targetRevision: 'main' };
export const THEIR_SOURCE = { repoURL: 'https://git.example.com/hush.git', targetRevision: 'main' };
export const MINE = { namespace: 'argocd', name: 'mine', project: 'ours' };

export function owned(name: string, project: string, { owner = 'set', labels = {} } = {}) {
  const spec = { project, source: project === 'ours' ? OUR_SOURCE : THEIR_SOURCE, destination: { name: `${name}-eu` } };
  const ownerReferences = [{ kind: 'ApplicationSet', name: 'shop', uid: owner, controller: true }];
  return { ...observe({ metadata: { name, namespace: 'argocd', labels, ownerReferences }, spec }), setName: 'shop' };
}

export const rolloutWith = (more = {}) => ({
  metadata: { name: 'shop' },
  spec: { paused: more.paused, holds: more.holds },
  status: status({ standings: standingsOf('mine 1 Syncing', 'hush 2 EarlierStep'), ...more }),
});

export function rolloutsOf({
  set = SET,
  rollout = rolloutWith(),
  children = [owned('mine', 'ours'), owned('hush', 'theirs')],
  lanes = undefined,
  steerAcrossProjects = false,
} = {}) {
  const views = viewsOf({ set, rollout, children }, lanes);
  const reader = {
    view: () => views.set,
    laneViews: () => [...views.lanes.values()],
    childrenOf: () => children,
    childNamed: (_namespace, name) => children.find((one) => one.name === name),
    objectsOf: () => ({ set, rollout }),
  };
  return new Rollouts(reader, (namespace) => namespace === 'argocd', { steerAcrossProjects, key: 'key' });
}

/** A set that is wholly in the project. */
export const ALL_OURS = {
  rollout: rolloutWith({ standings: standingsOf('mine 1 Syncing', 'sibling 2 EarlierStep') }),
  children: [owned('mine', 'ours'), owned('sibling', 'ours')],
};
