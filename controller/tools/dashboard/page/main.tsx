import { render, type VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { SetRef } from '../../controls/control.ts';
import { keyOf, pageKeyOf } from '../protocol.ts';
import { linkTo } from './address.ts';
import { takeKey } from './api.ts';
import { Steerable } from './controls.tsx';
import { LanesPage } from './lanes-page.tsx';
import { useLive, type Live } from './live.ts';
import { Mark } from './marks.tsx';
import { useRoute } from './route.ts';
import { GRAVEST_FIRST, SetList } from './set-list.tsx';
import { SetPage } from './set-page.tsx';

function App(): VNode {
  const route = useRoute();
  const live = useLive(route);
  const { session, sets } = live;
  const selected = route && pageKeyOf(route);
  const gravest = GRAVEST_FIRST.map((look) => sets.find((set) => set.look === look)).find(Boolean);
  useEffect(() => {
    if (!route && gravest) location.replace(linkTo(gravest));
  }, [route, gravest]);
  const steerable = live.about === selected && live.steerable && live.detail?.reportedBy === 'ApplicationSetRollout';
  const fault = faultOf(live);
  const halted = sets.filter(({ phase }) => phase === 'Halted').length;
  useEffect(() => {
    document.title = [fault ? 'Out of date' : halted > 0 && `${halted} halted`, route?.lane, route?.name, 'rollingsync']
      .filter(Boolean)
      .join(' · ');
  });
  return (
    <>
      <TopBar live={live} stale={fault !== undefined} />
      {fault && (
        <p class="fault" role="alert">
          {fault}
        </p>
      )}
      {session && (
        <div class="frame">
          <SetList sets={sets} selected={route && keyOf(route)} namespaced={session.namespace === undefined} />
          <main>
            <Steerable
              key={selected}
              applications={live.applications}
              setSteerable={live.setSteerable ?? false}
              set={steerable ? (live.detail ?? undefined) : undefined}
            >
              <Content live={live} route={route} />
            </Steerable>
          </main>
        </div>
      )}
    </>
  );
}

function faultOf({ link, trouble }: Live): string | undefined {
  if (link === 'refused') return 'This page lacks the key. Open the link that “rollingsync dashboard” printed.';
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
  const { session, sets, about, detail, applications, lanes, laneOrder } = live;
  if (sets.length === 0) {
    const where = session?.namespace
      ? ` in namespace ${session.namespace}. Choose another with -n, or all with -A`
      : '';
    return <p class="nothing">There are no ApplicationSets{where}.</p>;
  }
  if (!session || !route || about !== pageKeyOf(route)) return null;
  if (!detail) return <Missing route={route} hasSet={sets.some((set) => keyOf(set) === keyOf(route))} />;
  const shared = { set: detail, applications, session };
  return laneOrder ? <LanesPage {...shared} lanes={lanes} order={laneOrder} /> : <SetPage {...shared} />;
}

function Missing({ route, hasSet }: { route: SetRef; hasSet: boolean }): VNode {
  if (!hasSet) return <p class="nothing">There is no ApplicationSet {keyOf(route)}.</p>;
  return (
    <p class="nothing">
      <a href={linkTo({ ...route, lane: undefined })}>{route.name}</a> shows no lane <bdi>{route.lane}</bdi>.
    </p>
  );
}

takeKey();
render(<App />, document.getElementById('app') as HTMLElement);
