/** The stack's settings for a benchmark. The API server's CPU decides how long a run takes. */
import { totalmem } from 'node:os';
import type { Tuning } from '../stack/stack.ts';

export const TUNING: Tuning = {
  etcd: {
    flags: [
      // The API server serves a consistent list from its cache once it knows that cache to be current. It asks a present-day
      // etcd, but conda-forge's is too old for that and must say so unasked.
      '--experimental-watch-progress-notify-interval=250ms',
      `--quota-backend-bytes=${8 * 2 ** 30}`,
      // etcd keeps every write in memory until its next snapshot.
      '--snapshot-count=10000',
    ],
  },
  // It collects garbage less often, as long as it has less than half of the machine's memory.
  'kube-apiserver': { env: { GOGC: '400', GOMEMLIMIT: String(Math.floor(totalmem() / 2)) } },
};
