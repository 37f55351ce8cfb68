/** Reads the story of a run. */

/** Whatever the script, a run ends with everything being fixed, unless the rollout is complete by then. */
export function partsOf(story: string) {
  const lines = story.split('\n').map((line) => line.replace(/^\S+\s+/, ''));
  const rest = lines.findIndex((line) => line.startsWith('at rest: '));
  return {
    lines,
    untilRest: lines.slice(0, rest),
    rests: lines[rest].slice('at rest: '.length),
    afterFix: lines.slice(rest + 1),
  };
}

/** The controller's syncs, as in `app-a c001, app-b c001 (heal)`. */
export function syncsIn(lines: string[]) {
  return lines
    .map((line) => /^(?:lane \S+: )?controller (syncs|heals) (\S+) at (\S+)$/.exec(line))
    .filter(Boolean)
    .map(([, verb, name, revision]) => `${name} ${revision}${verb === 'heals' ? ' (heal)' : ''}`)
    .join(', ');
}

/** The first of `texts` that no line has after the line with the text before it. */
export function firstMissing(lines: string[], texts: string[]) {
  let at = -1;
  return texts.find((text) => (at = lines.findIndex((line, index) => index > at && line.includes(text))) < 0);
}
