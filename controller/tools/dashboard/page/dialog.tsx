import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';

interface Props {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal dialog. The browser keeps the focus inside, closes it on Escape, and gives the focus back. */
export function Dialog({ title, onClose, children }: Props): VNode {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => element.current?.showModal(), []);
  return (
    <dialog ref={element} aria-labelledby={id} onClose={onClose}>
      <header>
        <h2 id={id}>{title}</h2>
        <button type="button" class="quiet" aria-label="Close" onClick={closeDialog}>
          ×
        </button>
      </header>
      {children}
    </dialog>
  );
}

export function closeDialog({ currentTarget }: { currentTarget: Element }): void {
  currentTarget.closest('dialog')?.close();
}

/** Closes those in the same tree as `element`, the topmost first. Inside Argo CD that tree is our shadow root. */
export function closeAllDialogs(element: Element): void {
  const root = element.getRootNode() as Document | ShadowRoot;
  for (const dialog of [...root.querySelectorAll('dialog')].reverse()) dialog.close();
}
