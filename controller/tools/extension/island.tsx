/**
 * Puts a Preact component into Argo CD's React tree. React owns one empty element, and the component lives in that
 * element's shadow root, so that neither side's styles reach the other.
 */
import { render, type ComponentChildren, type FunctionComponent, type VNode } from 'preact';
import { useErrorBoundary, useLayoutEffect, useState } from 'preact/hooks';
import { messageOf } from '../../lib/errors.ts';
import { argocd, type ReactComponent } from './argocd.ts';

/** The build replaces this with the text of style.css. */
declare const EXTENSION_CSS: string;

export function island<Props extends object>(Component: FunctionComponent<Props>): ReactComponent<Props> {
  return function RollingSync(props) {
    const { createElement, useEffect, useRef } = argocd.React;
    const element = useRef<HTMLElement | null>(null);
    useEffect(() => {
      const host = element.current;
      if (!host) return undefined;
      const shadow = host.shadowRoot ?? host.attachShadow({ mode: 'open' });
      return () => render(null, shadow);
    }, []);
    useEffect(() => {
      const host = element.current;
      if (!host?.shadowRoot) return undefined;
      render(
        <Root host={host}>
          <Component {...props} />
        </Root>,
        host.shadowRoot,
      );
      return undefined;
    });
    return createElement('div', { ref: element });
  };
}

function Root({ host, children }: { host: HTMLElement; children: ComponentChildren }): VNode {
  // An error that reached React would take Argo CD's whole page down.
  const [error] = useErrorBoundary() as [unknown, unknown];
  return (
    <>
      <style>{EXTENSION_CSS}</style>
      <div class="root" data-theme={useTheme(host)} onKeyDown={keepTyping}>
        {error ? <p role="alert">rollingsync can’t show this rollout: {messageOf(error)}</p> : children}
      </div>
    </>
  );
}

/** Argo CD can't see that a field in a shadow tree has the focus, so it would take the keys for its shortcuts. */
function keepTyping(event: KeyboardEvent): void {
  if ((event.target as Element).closest('dialog, input')) event.stopPropagation();
}

/** Argo CD names its theme in a class of one of the elements around ours. */
function useTheme(host: HTMLElement): 'light' | 'dark' {
  const read = (): 'light' | 'dark' =>
    host.closest('.theme-light, .theme-dark')?.classList.contains('theme-dark') ? 'dark' : 'light';
  const [theme, setTheme] = useState(read);
  useLayoutEffect(() => {
    const observer = new MutationObserver(() => setTheme(read()));
    for (let above = host.parentElement; above; above = above.parentElement) {
      observer.observe(above, { attributeFilter: ['class'] });
    }
    return () => observer.disconnect();
  }, [host]);
  return theme;
}
