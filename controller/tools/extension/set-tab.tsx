/** The tab on an ApplicationSet. Every call must name an Application, so the tab first finds one that the user may read. */
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../lib/errors.ts';
import { argocdUrl, type Application, type ApplicationSet, type TabProps } from './argocd.ts';
import { keyOfSubject, subjectOf, type Subject } from './proxy.ts';
import { RolloutOf } from './rollout.tsx';

export function SetTab({ resource }: TabProps): VNode {
  return (
    <div class="page">
      {resource && <OfSet key={`${resource.metadata.namespace}/${resource.metadata.name}`} set={resource} />}
    </div>
  );
}

function OfSet({ set: { metadata, status } }: { set: ApplicationSet }): VNode {
  const members = new Set([
    ...(status?.resources ?? []).map(({ name }) => name),
    ...(status?.applicationStatus ?? []).map(({ application }) => application),
  ]);
  const readable = useReadable(metadata.namespace, members.size);
  const [project, choose] = useState<string>();
  if (members.size === 0) return <p class="nothing">The set has no Applications, so there is no rollout to show.</p>;
  if (!readable) return <p class="nothing">Loading…</p>;
  if (typeof readable === 'string') {
    return (
      <p class="nothing" role="alert">
        Argo CD did not list its Applications: {readable}
      </p>
    );
  }
  const subjects = readable.filter(({ name }) => members.has(name));
  const subject = subjects.find((one) => one.project === project) ?? subjects[0];
  if (!subject) return <p class="nothing">To see the rollout, you must be allowed to read one of its Applications.</p>;
  const projects = [...new Set(subjects.map((one) => one.project))].sort();
  return (
    <>
      {projects.length > 1 && (
        <label class="project">
          Show the Applications of project
          <select value={subject.project} onChange={(event) => choose(event.currentTarget.value)}>
            {projects.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      )}
      <RolloutOf key={keyOfSubject(subject)} subject={subject} isOnShow={false} />
    </>
  );
}

/** The namespace's Applications that the user may read, or why they are not known. They are listed again when `count` changes. */
function useReadable(namespace: string, count: number): Subject[] | string | undefined {
  const [readable, setReadable] = useState<Subject[] | string>();
  useEffect(() => {
    const ending = new AbortController();
    void listReadable(namespace, ending.signal)
      .catch(messageOf)
      .then((found) => ending.signal.aborted || setReadable(found));
    return () => ending.abort();
  }, [namespace, count]);
  return readable;
}

async function listReadable(appNamespace: string, signal: AbortSignal): Promise<Subject[]> {
  // Argo CD can select `spec` only as a whole.
  const fields = 'items.metadata.name,items.metadata.namespace,items.spec';
  const query = new URLSearchParams({ appNamespace, fields }).toString();
  const response = await fetch(`${argocdUrl()}/api/v1/applications?${query}`, { signal });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const { items } = (await response.json()) as { items?: Application[] | null };
  return (items ?? []).map(subjectOf).filter(({ namespace }) => namespace === appNamespace);
}
