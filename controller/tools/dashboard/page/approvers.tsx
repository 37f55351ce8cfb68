/** Who must approve a step and who has, and whether a name in the history can be trusted. */
import type { VNode } from 'preact';
import type { ApproverCount } from '../../../api/rollout.ts';
import { counted } from '../../../lib/text.ts';
import type { ReleaseView } from '../../view/model.ts';
import { Mark } from './marks.tsx';

const ALL_OF = new Intl.ListFormat('en-GB');
const ONE_OF = new Intl.ListFormat('en-GB', { type: 'disjunction' });
const MOST_NAMED = 6;

/** As in `the group sre or bob`. */
function candidatesOf({ users = [], groups = [] }: ApproverCount, without: string[] = []): string {
  const all = [...groups.map((group) => `the group ${group}`), ...users.filter((user) => !without.includes(user))];
  if (all.length <= MOST_NAMED) return ONE_OF.format(all);
  return ONE_OF.format([...all.slice(0, MOST_NAMED - 1), `${all.length - MOST_NAMED + 1} others`]);
}

export function Approvals({ counts }: { counts: ApproverCount[] }): VNode {
  return (
    <ul class="approvals" aria-label="Approvals">
      {counts.map((count, index) => {
        const { minimum, approvedBy, missing } = count;
        return (
          <li key={index}>
            <Mark state={missing > 0 ? 'Waiting' : 'Passed'} />
            <b>
              {minimum - missing} of {counted(minimum, 'approval')}
            </b>
            {approvedBy.length > 0 && <span>Approved by {ALL_OF.format(approvedBy)}</span>}
            {missing > 0 && (
              <span class="muted">
                {missing} missing, from {candidatesOf(count, approvedBy)}
              </span>
            )}
          </li>
        );
      })}
    </ul>
  );
}

/** For a promotion, or for another release than the one that the step's counts are about. */
export function Requirement({ counts }: { counts: ApproverCount[] }): VNode {
  const parts = counts.map((count) => `${count.minimum} from ${candidatesOf(count)}`);
  return <p class="caution">This takes effect once enough approvers have asked for it: {parts.join('; and ')}.</p>;
}

export function Signer({ by, verified, via }: ReleaseView['actions'][number]): VNode | null {
  if (!by) return null;
  const why = verified ? 'The cluster has checked who this is.' : 'Whoever asked for this could have written any name.';
  return (
    <>
      by <bdi>{by}</bdi>
      {via === 'ArgoCD' && ' in Argo CD'}{' '}
      <span class={verified ? 'proof verified' : 'proof'} title={why}>
        {verified ? 'verified' : 'not verified'}
      </span>
    </>
  );
}
