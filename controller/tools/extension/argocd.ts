/** The parts of Argo CD's UI that the extension uses: its globals, and what it passes to a component. */

interface Metadata {
  name: string;
  namespace: string;
  ownerReferences?: { kind: string }[];
}

export interface Application {
  metadata: Metadata;
  spec: { project: string };
}

export interface ApplicationSet {
  metadata: Metadata;
  status?: { resources?: { name: string }[]; applicationStatus?: { application: string }[] };
}

export interface StatusItemProps {
  application: Application;
  openFlyout: () => void;
}

export interface FlyoutProps {
  application: Application;
}

export interface TabProps {
  /** Absent while the set is missing from the cluster. */
  resource?: ApplicationSet;
}

export type ReactComponent<Props> = (props: Props) => unknown;

interface Globals {
  /** Version 16 up to Argo CD 3.4, and 19 from 3.5. These functions are the same in both. */
  React: {
    createElement: (tag: string, props: object) => unknown;
    useRef: <T>(initial: T) => { current: T };
    useEffect: (effect: () => (() => void) | undefined, dependencies?: unknown[]) => void;
  };
  extensionsAPI: {
    /** Since Argo CD 2.10. */
    registerStatusPanelExtension?: (
      item: ReactComponent<StatusItemProps>,
      title: string,
      id: string,
      flyout: ReactComponent<FlyoutProps>,
    ) => void;
    registerResourceExtension: (
      tab: ReactComponent<TabProps>,
      group: string,
      kind: string,
      title: string,
      options: { icon: string },
    ) => void;
  };
}

export const argocd = window as unknown as Globals;

/** Argo CD's address without a final slash. Its `<base>` has the sub-path, if it is served under one. */
export function argocdUrl(): string {
  return (document.querySelector('base')?.href ?? location.origin).replace(/\/+$/, '');
}
