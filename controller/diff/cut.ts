/** Cuts diffs down to a size. Every resource gets the same number of lines, so a huge one can't crowd out the others. */
import type { Applications, DiffGroup, ResourceDiff, StepDiff } from '../api/diff.ts';

const MAX_LINE_LENGTH = 1000;
const MOST = 2 ** 14;

/**
 * The most of `diffs` that `fits`. Lines go first. If no lines at all are still too much, the lists are shortened. The
 * counts always stay.
 */
export function cutToFit(diffs: StepDiff[], fits: (diffs: StepDiff[]) => boolean): StepDiff[] {
  const cut = (entries: number, lines: number): StepDiff[] => diffs.map((diff) => cutStep(diff, entries, lines));
  const entries = largest((most) => fits(cut(most, 0)));
  return cut(
    entries,
    largest((most) => fits(cut(entries, most))),
  );
}

/** It tries small numbers first, so that no attempt is much larger than the limit. */
function largest(fits: (most: number) => boolean): number {
  let [good, bad] = [0, 1];
  while (bad <= MOST && fits(bad)) [good, bad] = [bad, 2 * bad];
  while (good < MOST && bad - good > 1) {
    const middle = (good + bad) >> 1;
    if (fits(middle)) good = middle;
    else bad = middle;
  }
  return good;
}

function cutStep(diff: StepDiff, entries: number, lines: number): StepDiff {
  let { cut } = diff;
  const first = <T>(items: T[], most: number): T[] => {
    if (items.length > most) cut = true;
    return items.slice(0, most);
  };
  const shortened = (line: string): string => {
    if (line.length <= MAX_LINE_LENGTH) return line;
    cut = true;
    return `${line.slice(0, MAX_LINE_LENGTH - 8).replace(/[\ud800-\udbff]$/, '')} … (cut)`;
  };
  const cutList = <T extends Applications>(items: T[]): T[] =>
    first(items, entries).map((item) => ({ ...item, applications: first(item.applications, entries) }));
  const cutResource = (resource: ResourceDiff): ResourceDiff => {
    const omittedLines = (resource.omittedLines ?? 0) + Math.max(0, resource.lines.length - lines);
    return {
      ...resource,
      lines: first(resource.lines, lines).map(shortened),
      ...(resource.untried && { untried: resource.untried.slice(0, lines).filter((index) => index < lines) }),
      ...(omittedLines > 0 && { omittedLines }),
    };
  };
  const cutGroup = (group: DiffGroup): DiffGroup => {
    const omittedResources = (group.omittedResources ?? 0) + Math.max(0, group.resources.length - entries);
    const resources = first(group.resources, entries).map(cutResource);
    return { ...group, resources, ...(omittedResources > 0 && { omittedResources }) };
  };
  const lists = {
    prunedOrRecreated: cutList(diff.prunedOrRecreated),
    untried: cutList(diff.untried),
    failures: cutList(diff.failures),
    groups: cutList(diff.groups).map(cutGroup),
  };
  return { ...diff, ...lists, ...(cut && { cut }) };
}
