/** What the components need from the page around them, which is the dashboard or Argo CD's UI. */
import { createContext, type ComponentChildren, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { SetRef } from '../../controls/control.ts';
import type { Transport } from './api.ts';

export interface Host {
  transport: Transport;
  /** Shows a set or one of its lanes. */
  open: (page: SetRef) => void;
  /** Absent where the address is not ours to change. */
  linkTo?: (page: SetRef) => string;
  /** Whether the user has a kubeconfig, and so a use for the command that does the same as a button. */
  showsCommands: boolean;
  /** The Application whose page this is. */
  application?: string;
}

export const HostContext = createContext<Host | undefined>(undefined);

export function useHost(): Host {
  const host = useContext(HostContext);
  if (!host) throw new Error('This component needs a HostContext around it.');
  return host;
}

interface LinkProps {
  to: SetRef;
  class?: string;
  title?: string;
  tabIndex?: number;
  children: ComponentChildren;
}

export function PageLink({ to, ...props }: LinkProps): VNode {
  const { linkTo, open } = useHost();
  if (linkTo) return <a href={linkTo(to)} {...props} />;
  const onKeyDown = ({ key }: KeyboardEvent): void => {
    if (key === 'Enter') open(to);
  };
  return <a role="link" tabIndex={0} onClick={() => open(to)} onKeyDown={onKeyDown} {...props} />;
}
