/** The setups and moves that many scripts share. */
export const one = { steps: [{ size: 1 }] };
export const commit = { do: 'commit' } as const;
export const webhook = { do: 'webhook' } as const;
export const run = { do: 'run' } as const;
export const rest = { do: 'rest' } as const;
export const stall = (actor: string, app?: number) => ({ do: 'stall', actor, app }) as const;

/** A step in which app-a has failed before the others have had the release. */
export const halted = (flaw: string) => [
  { do: 'commit', flaw },
  webhook,
  stall('compare', 1),
  stall('compare', 2),
  run,
  rest,
];

/** A commit that only app-a notices, played until the controller asks for a refresh. */
export const noticedByFirst = [commit, { do: 'refresh', app: 0 }, { do: 'run', until: 'refreshing' }] as const;

/** Lane x has app-a, and lane y has app-b. */
export const row = { steps: [{ size: 2 }], lanes: 2 };
