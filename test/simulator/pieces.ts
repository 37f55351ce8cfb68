/** Every RolloutPiece that a status names must exist at every moment, wherever the controller is killed. */
import { LANES, PIECES, ROLLOUTS } from './api-server.ts';
import type { Simulation } from './simulation.ts';

export function missingPiece({ api }: Simulation) {
  const stored = new Set(api.list(PIECES).map(({ metadata, spec }) => `${metadata.ownerReferences[0].uid}/${spec.id}`));
  for (const { metadata, status } of [...api.list(ROLLOUTS), ...api.list(LANES)]) {
    const named = [status?.ledger, status?.standings].flatMap((text) =>
      text?.startsWith('2:') ? text.slice(2).split(',') : [],
    );
    if (named.some((id) => !stored.has(`${metadata.uid}/${id}`)))
      return `the status of ${metadata.name} names a piece that does not exist`;
  }
  return undefined;
}
