/** What people ask of a rollout. They read its status and edit its spec, as the commands do. */
import { ROLLOUTS } from './api-server.ts';
import { SET } from './design.ts';
import type { Simulation } from './simulation.ts';

function nameOf({ wishes = [] }: Simulation, app = 0) {
  return wishes[app % wishes.length]?.name;
}

function edit({ api, status }: Simulation, change: (spec) => object) {
  if (!status) return false;
  api.edit(ROLLOUTS, SET, (rollout) => ({ ...rollout, spec: { ...rollout.spec, ...change(rollout.spec) } }));
  return true;
}

function ask(
  simulation: Simulation,
  action: string,
  { step, application }: { step?: number; application?: string } = {},
) {
  const { status, clock, guarantees } = simulation;
  if (!status?.release) return undefined;
  const { id, sources } = status.release;
  const request = { action, release: id, ...(step && { step }), ...(application && { application }) };
  const at = new Date(++clock.now).toISOString();
  edit(simulation, ({ requests = [] }) => ({
    requests: [...requests.filter(({ release }) => release === id), { ...request, at }],
  }));
  guarantees.gates.asked.push({
    ...request,
    version: simulation.api.version,
    shown: { sources, wishes: guarantees.gates.shownWishes },
  });
  return `a person asks release ${id} for: ${action}${step ? ` step ${step}` : ''}${application ? ` ${application}` : ''}`;
}

export const CONTROLS = {
  approve: (simulation: Simulation, { step = simulation.status?.step }) => step && ask(simulation, 'Approve', { step }),
  promote(simulation: Simulation, { step, app }) {
    const application = step ? undefined : nameOf(simulation, app);
    return (step || application) && ask(simulation, 'Promote', { step, application });
  },
  skip(simulation: Simulation, { app }) {
    const application = nameOf(simulation, app);
    return application && ask(simulation, 'Skip', { application });
  },
  retry: (simulation: Simulation) => ask(simulation, 'Retry'),
  abort: (simulation: Simulation) => ask(simulation, 'Abort'),
  rollback: (simulation: Simulation) => ask(simulation, 'Rollback'),

  pause: (simulation: Simulation) => edit(simulation, () => ({ paused: true })) && 'a person pauses the rollout',
  resume: (simulation: Simulation) => edit(simulation, () => ({ paused: false })) && 'a person resumes the rollout',
  hold(simulation: Simulation, { app }) {
    const application = nameOf(simulation, app);
    return (
      application && edit(simulation, () => ({ holds: [{ application }] })) && `a person holds ${application} alone`
    );
  },
  unhold: (simulation: Simulation) => edit(simulation, () => ({ holds: [] })) && 'a person ends every hold',
};
