import type { ApplicationSpec } from '../../api/application.ts';
import { faultIn, specFault, type ProjectsAndClusters } from '../../argocd/application/validate.ts';
import type { Entry } from './entries.ts';

/** The Applications that have the same project and cluster. */
interface Group {
  spec: ApplicationSpec;
  names: Set<string>;
  fault?: string;
}

/** Validates a set's Applications. When a cluster or a project changes, it tells which of them that concerns. */
export class Validation {
  private readonly groups = new Map<string, Group>();
  private argocd?: ProjectsAndClusters;

  constructor(private readonly set: string) {}

  /** Returns the names of the Applications whose fault is another now. */
  checkAgainst(argocd: ProjectsAndClusters): string[] {
    if (argocd === this.argocd) return [];
    this.argocd = argocd;
    return [...this.groups.values()].flatMap((group) => {
      const before = group.fault;
      group.fault = specFault(group.spec, argocd);
      return group.fault === before ? [] : [...group.names];
    });
  }

  /** As of the last call of `checkAgainst`. The Application is among those that later calls look at, until it is forgotten. */
  faultOf({ name, generated: { application }, isDuplicate }: Entry): string | undefined {
    const { spec } = application;
    const key = keyOf(spec);
    const group = this.groups.get(key) ?? {
      spec,
      names: new Set(),
      fault: this.argocd && specFault(spec, this.argocd),
    };
    this.groups.set(key, group);
    group.names.add(name);
    return faultIn(application, { duplicateIn: isDuplicate ? this.set : undefined, ofSpec: group.fault });
  }

  forget({ name, generated }: Entry): void {
    const key = keyOf(generated.application.spec);
    const { names } = this.groups.get(key) ?? {};
    if (names?.delete(name) && names.size === 0) this.groups.delete(key);
  }
}

function keyOf({ project, destination }: ApplicationSpec): string {
  return JSON.stringify([project, destination?.server, destination?.name]);
}
