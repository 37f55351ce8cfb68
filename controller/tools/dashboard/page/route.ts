/** The page on show, which follows the address. */
import { useEffect, useState } from 'preact/hooks';
import type { SetRef } from '../../controls/control.ts';
import { refIn } from './address.ts';
import { takeKey } from './key.ts';

const current = (): SetRef | undefined => refIn(location.hash);

export function useRoute(): SetRef | undefined {
  const [set, show] = useState(current);
  useEffect(() => {
    const listener = (): void => (takeKey() ? location.reload() : show(current()));
    addEventListener('hashchange', listener);
    return () => removeEventListener('hashchange', listener);
  }, []);
  return set;
}
