/**
 * The World of one lane. Its reconciler is the one that a set without lanes has, and needs to know nothing of other lanes: where
 * it asks for its set's ApplicationSetRollout, Applications or key, it gets the lane's.
 */
import { APPLICATION_SETS } from '../../api/applicationset.ts';
import { LANE_ROLLOUTS, rolloutRefOf, type LaneRollout } from '../../api/lane.ts';
import type { KubeApi } from '../../kube/api.ts';
import { Coalescer } from '../../lib/coalesce.ts';
import type { Log, LogLevel } from '../../lib/log.ts';
import { Semaphore } from '../../lib/semaphore.ts';
import { laneKeyOf, parseKey, type ApplicationCache, type World } from '../world/world.ts';
import type { WriteTurns } from './write-turns.ts';

/** Lanes that start together ask for the same revisions, and for their set. They share those calls. */
export function withSharedCalls(world: World): World {
  const [revisions, sets] = [new Coalescer<string>(), new Coalescer<unknown>()];
  return {
    ...world,
    // A request that queued in the connection would grow old there, and keep its answer in memory until a full collection.
    writesOfLanes: world.requestsPerSet === undefined ? undefined : new Semaphore(world.requestsPerSet),
    resolve: (ref, maxAgeMs) => revisions.run(JSON.stringify([ref, maxAgeMs]), () => world.resolve(ref, maxAgeMs)),
    apiFor: (key) => {
      const api = world.apiFor(key);
      const get = (...request: Parameters<KubeApi['get']>): Promise<unknown> =>
        request[0].resource === APPLICATION_SETS ? sets.run('', () => api.get(...request)) : api.get(...request);
      return Object.assign(Object.create(api) as KubeApi, { get });
    },
  };
}

export function laneWorld(
  world: World,
  setKey: string,
  lane: string,
  childrenOf: ApplicationCache['childrenOf'],
  turns: WriteTurns,
): World {
  const { refreshes, waits, events, requestsPerSet } = world;
  const { namespace, name: set } = parseKey(setKey);
  const ref = rolloutRefOf({ namespace, name: set, lane });
  const key = laneKeyOf(setKey, lane);
  return {
    ...world,
    lane: { set, name: lane, ref, setRollouts: world.rollouts },
    rollouts: rolloutsOf(world, set, ref.name),
    applications: Object.assign(Object.create(world.applications) as ApplicationCache, { childrenOf }),
    // All lanes share their set's requests, and writes that hang in one lane must leave some to the others.
    requestsPerSet: requestsPerSet && Math.ceil(requestsPerSet / 2),
    writeTurn: requestsPerSet === undefined ? undefined : turns.of(lane, () => world.wake(key, 0)),
    wake: (_key, delayMs) => world.wake(key, delayMs),
    follow: (_key, interest) => world.follow(key, interest),
    waits: waits && { track: (_key, wait, answer) => waits.track(key, wait, answer) },
    refreshes: {
      available: () => refreshes.available(key),
      spend: (application) => refreshes.spend(application, key),
      await: () => refreshes.await(key),
    },
    events: {
      record: (object, type, reason, message) => events.record(object, type, reason, `Lane ${lane}: ${message}`),
    },
    log: logOf(world.log, lane),
  };
}

function rolloutsOf({ rollouts, lanes }: World, set: string, own: string): World['rollouts'] {
  return {
    get missing() {
      return lanes.missing;
    },
    get: (namespace, name) => (name === set ? lanes.get(namespace, own) : rollouts.get(namespace, name)),
    accept: (raw) => (raw.kind === LANE_ROLLOUTS.kind ? lanes.accept(raw as LaneRollout) : rollouts.accept(raw)),
    forget: (namespace, _name, uid) => lanes.forget(namespace, own, uid),
  };
}

function logOf(log: Log, lane: string): Log {
  const at =
    (level: LogLevel): Log[LogLevel] =>
    (message, fields) =>
      log[level](message, { ...fields, lane });
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
