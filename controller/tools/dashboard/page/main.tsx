import { render, type VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { SetRef } from '../../controls/control.ts';
import { keyOf, pageKeyOf } from '../protocol.ts';
import { linkTo } from './address.ts';
import { MissingLane, SetOrLanes, Steered } from './content.tsx';
import { HostContext, type Host } from './host.tsx';
import { KeyRefused, takeKey, withKey } from './key.ts';
import { useLive, type Live } from './live.ts';
import { Mark } from './marks.tsx';
import { useRoute } from './route.ts';
import { GRAVEST_FIRST, SetList } from './set-list.tsx';

const HOST: Host = { transport: withKey, linkTo, open: (page) => location.assign(linkTo(page)), showsCommands: true };

function App(): VNode {
  const route = useRoute();
  const live = useLive(HOST.transport, route);
  const { session, sets } = live;
  const selected = route && pageKeyOf(route);
  const gravest = GRAVEST_FIRST.map((look) => sets.find((set) => set.look === look)).find(Boolean);
  useEffect(() => {
    if (!route && gravest) location.replace(linkTo(gravest));
  }, [route, gravest]);
  const fault = faultOf(live);
  const halted = sets.filter(({ phase }) => phase === 'Halted').length;
  useEffect(() => {
    document.title = [fault ? 'Out of date' : halted > 0 && `${halted} halted`, route?.lane, route?.name, 'rollingsync']
      .filter(Boolean)
      .join(' · ');
  });
  return (
    <HostContext.Provider value={HOST}>
      <TopBar live={live} stale={fault !== undefined} />
      {fault && (
        <p class="fault" role="alert">
          {fault}
        </p>
      )}
      {session && (
        <div class="frame">
          <SetList sets={sets} selected={route && keyOf(route)} namespaced={session.namespace === undefined} />
          <main class="page">
            <Steered key={selected} live={live} permits={live.about === selected ? () => true : undefined}>
              <Content live={live} route={route} />
            </Steered>
          </main>
        </div>
      )}
    </HostContext.Provider>
  );
}

function faultOf({ link, failure, trouble }: Live): string | undefined {
  if (failure instanceof KeyRefused)
    return 'This page lacks the key. Open the link that “rollingsync dashboard” printed.';
  if (link === 'lost') return 'Out of date. The dashboard command does not answer. Has it ended, or is it suspended?';
  return trouble ? `Out of date. ${trouble}` : undefined;
}

function TopBar({ live: { session }, stale }: { live: Live; stale: boolean }): VNode {
  return (
    <header class="top">
      <img src="icon.svg" alt="" width="22" height="22" />
      <b>rollingsync</b>
      {session && (
        <>
          <span class="muted where">
            {[session.server, session.namespace ?? 'all namespaces', session.user].filter(Boolean).join(' · ')}
          </span>
          {session.readOnly && <span class="badge">Read-only</span>}
          <span class="standing">
            <Mark state={stale ? 'Warning' : 'Live'} /> {stale ? 'Out of date' : 'Live'}
          </span>
        </>
      )}
    </header>
  );
}

function Content({ live, route }: { live: Live; route: SetRef | undefined }): VNode | null {
  const { session, sets, about, detail } = live;
  if (sets.length === 0) {
    const where = session?.namespace
      ? ` in namespace ${session.namespace}. Choose another with -n, or all with -A`
      : '';
    return <p class="nothing">There are no ApplicationSets{where}.</p>;
  }
  if (!session || !route || about !== pageKeyOf(route)) return null;
  if (detail) return <SetOrLanes live={live} />;
  if (sets.some((set) => keyOf(set) === keyOf(route))) return <MissingLane lane={route} />;
  return <p class="nothing">There is no ApplicationSet {keyOf(route)}.</p>;
}

takeKey();
render(<App />, document.getElementById('app') as HTMLElement);
