/** Every ReleaseSnapshot that the status names must exist, with all its parts, at every moment. */
import { SNAPSHOTS } from '../api-server.ts';
import type { Simulation } from '../simulation.ts';

/** Outside a pipeline a write that fails holds nothing up, so until the faults stop a warning will do. */
export function missingSnapshot({ api, status, stored: holder }: Simulation, atRest = false) {
  if (!atRest && status?.warnings.some(({ reason }) => reason === 'ReleaseNotStored')) return undefined;
  const stored = new Map();
  for (const { metadata, spec } of api.list(SNAPSHOTS))
    if (metadata.ownerReferences[0].name === holder.name) stored.set(spec.id, spec);
  const isWhole = (id: string) => stored.has(id) && (stored.get(id).parts ?? []).every(isWhole);
  const broken = status?.storedReleases?.find(({ snapshot }) => !isWhole(snapshot));
  return broken && `the status names a snapshot of release ${broken.id} that does not exist in full`;
}
