/** What a release changes in a step, for the dialogs that let it through. */
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { DiffGroup, ResourceDiff } from '../../../api/diff.ts';
import { messageOf } from '../../../lib/errors.ts';
import { counted, printable } from '../../../lib/text.ts';
import { diffCommandFor } from '../../controls/control.ts';
import type { ServerDiff } from '../../server/protocol.ts';
import * as words from '../../view/diff-words.ts';
import type { ReleaseView, ShownDiff } from '../../view/model.ts';
import type { Detail, DiffQuery } from '../protocol.ts';
import { fetchDiff } from './api.ts';
import { useHost } from './host.tsx';

/** A diff that is shown is asked for again too, since it is withdrawn if an Application comes to run something else. */
const POLL_MS = { pending: 1000, otherwise: 5000 };
const KINDS: Record<string, string | undefined> = { '+': 'added', '-': 'removed', '@': 'hunk' };

interface Props {
  set: Detail;
  release: ReleaseView | undefined;
  step: number;
  /** The control concerns only this Application of the step. */
  application?: string;
}

export function Changes({ set, release, step, application }: Props): VNode {
  const { namespace, name, lane } = set;
  const members = set.steps.find((one) => one.step === step)?.members ?? '';
  const found = useDiff({ namespace, name, lane, step: String(step), startedAt: release?.startedAt ?? '', members });
  return (
    <section class="changes" aria-label="Changes">
      <h3>
        What release {release?.id} changes in step {step}
      </h3>
      {'counts' in found ? (
        <Diff diff={found} application={application} />
      ) : (
        <p class={found.reason === 'Loading' || found.reason === 'NotStored' ? 'muted' : 'caution'} aria-live="polite">
          {found.message}
          {found.reason === 'NotStored' && (
            <>
              {' '}
              To render it yourself:{' '}
              <code>
                {diffCommandFor(set, { step, release: set.earlierReleases && release?.id })} --argocd-repo-server
                HOST:PORT
              </code>
            </>
          )}
        </p>
      )}
    </section>
  );
}

type Found = ServerDiff | { reason: 'Loading' | 'Failed'; message: string };

function useDiff(query: DiffQuery): Found {
  const { transport } = useHost();
  const [found, setFound] = useState<Found>({ reason: 'Loading', message: 'Reading the diff…' });
  useEffect(() => {
    const closed = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const ask = async (): Promise<void> => {
      const answer = await fetchDiff(transport, query, closed.signal).catch((error: unknown): Found => ({
        reason: 'Failed',
        message: `The diff could not be read: ${messageOf(error)}`,
      }));
      if (closed.signal.aborted) return;
      setFound(answer);
      const isPending = 'reason' in answer && answer.reason === 'Pending';
      timer = setTimeout(() => void ask(), isPending ? POLL_MS.pending : POLL_MS.otherwise);
    };
    void ask();
    return () => {
      closed.abort();
      clearTimeout(timer);
    };
  }, Object.values(query));
  return found;
}

function Diff({ diff, application }: { diff: ShownDiff & { hidden?: true }; application: string | undefined }): VNode {
  const resources = words.resourceCounts(diff.counts);
  const isOwn = ({ applications }: DiffGroup): boolean => applications.some((name) => name === application);
  const groups = diff.groups.toSorted((a, b) => Number(isOwn(b)) - Number(isOwn(a)));
  return (
    <>
      <p class="counts">
        {words.applicationCounts(diff.counts)}
        {resources && `. Resources: ${resources}`}
      </p>
      {words.isUnchanged(diff) && <p class="muted">{words.NO_CHANGE}</p>}
      {application !== undefined && diff.counts.applications.total > 1 && (
        <p class="muted">This is the diff of the whole step. Only {application} is promoted.</p>
      )}
      {diff.hidden && (
        <p class="caution">Changes that were rendered for Applications of other projects are counted, but not shown.</p>
      )}
      {diff.earlierMembers && <p class="caution">{words.EARLIER_MEMBERS}</p>}
      <Notice
        tone="danger"
        title={words.TITLES.prunedOrRecreated}
        items={diff.prunedOrRecreated.map((one) => words.highlightText(one, printable))}
      />
      <Notice
        tone="warning"
        title={`${words.TITLES.untried} (!)`}
        items={diff.untried.map((one) => words.highlightText(one, printable))}
      />
      <Notice
        tone="danger"
        title={words.TITLES.failures}
        items={diff.failures.map((one) => words.failureText(one, printable))}
      />
      {groups.map((group) => (
        <Group key={group.applications[0]} group={group} />
      ))}
      {diff.cut && <p class="caution">{words.CUT}</p>}
    </>
  );
}

function Notice({ tone, title, items }: { tone: string; title: string; items: string[] }): VNode | null {
  if (items.length === 0) return null;
  return (
    <div class="notice" data-tone={tone}>
      <h4>{title}</h4>
      <ul aria-label={title} tabIndex={0}>
        {items.map((item, index) => (
          <li key={index}>{item}</li>
        ))}
      </ul>
    </div>
  );
}

/** Its lines are drawn only once it is opened. */
function Group({ group }: { group: DiffGroup }): VNode {
  const [open, setOpen] = useState(false);
  const { resources, omittedResources = 0 } = group;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {words.groupTitle(group, printable)}{' '}
        <span class="muted">{counted(resources.length + omittedResources, 'resource')}</span>
      </summary>
      {open && resources.map((resource, index) => <Resource key={index} resource={resource} />)}
      {open && omittedResources > 0 && <p class="muted">{words.omitted(omittedResources, 'resource')}</p>}
    </details>
  );
}

function Resource({ resource }: { resource: ResourceDiff }): VNode {
  const untried = new Set(resource.untried);
  return (
    <>
      <h4>{words.changeText(resource, printable)}</h4>
      <div class="lines">
        {resource.lines.map((line, index) => (
          <code key={index} data-kind={KINDS[line.charAt(0)]}>
            <b title={untried.has(index) ? words.TITLES.untried : undefined}>{untried.has(index) && '!'}</b>
            <span>{printable(line)}</span>
          </code>
        ))}
      </div>
      {resource.omittedLines !== undefined && <p class="muted">{words.omitted(resource.omittedLines, 'line')}</p>}
    </>
  );
}
