/** What a button does: the same edit as its command, tied to the set and the release or deletion that the page showed. */
import { Ajv } from 'ajv';
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { ApiError } from '../../kube/api.ts';
import type { Connection } from '../../kube/connection.ts';
import { answerTo, type ControllerAnswer } from '../controls/answer.ts';
import { applyControls } from '../controls/apply.ts';
import { CONTROL_ACTIONS, Refusal, type Signer } from '../controls/control.ts';
import { isRequest } from '../controls/requests.ts';
import { HttpError } from './access.ts';
import type { ControlRequest, Reply } from './protocol.ts';

const ANSWER_MS = 3000;
const MAX_BODY_BYTES = 16 * 1024;

const name = { type: 'string', minLength: 1, maxLength: 1024 };
const count = { type: 'integer', minimum: 1 };
const object = (properties: object, required: string[]): object => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});

const ajv = new Ajv();
const isControlRequest = ajv.compile<ControlRequest>(
  object(
    {
      set: object({ namespace: name, name, lane: name }, ['namespace', 'name']),
      control: object(
        {
          action: { enum: CONTROL_ACTIONS },
          release: count,
          attempt: count,
          revisions: { type: 'array', items: name },
          step: count,
          to: count,
          application: name,
          cluster: name,
          token: name,
          reason: name,
        },
        ['action'],
      ),
      seen: object({ uid: name, setDeleted: { type: 'boolean' }, startedAt: name, members: name }, ['uid']),
    },
    ['set', 'control', 'seen'],
  ),
);

export async function receiveControl(request: IncomingMessage): Promise<ControlRequest> {
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) {
    throw new HttpError(413, `A control needs a Content-Length of at most ${MAX_BODY_BYTES}.`);
  }
  return readControl(await text(request));
}

export function readControl(body: string): ControlRequest {
  let request: unknown;
  try {
    request = JSON.parse(body);
  } catch {
    throw new HttpError(400, 'The body is not JSON.');
  }
  if (!isControlRequest(request))
    throw new HttpError(400, ajv.errorsText(isControlRequest.errors, { dataVar: 'body' }));
  const { control, seen } = request;
  // The token, release and attempt are required. Without them the control would apply to whatever is current, which the
  // person may not have seen.
  if (control.action === 'approveDeletions' && control.token === undefined) {
    throw new HttpError(400, 'body/control must have the token that it is meant for');
  }
  if (isRequest(control) && [control.release, control.attempt, seen.startedAt].includes(undefined)) {
    throw new HttpError(400, 'body must have the release, its start and the attempt that it is meant for');
  }
  return request;
}

/** Gives the words to show in place of those that come from the cluster or its rollout, which may name any Application. */
export type Screen = (words: string, about: 'refusal' | 'effect' | 'delay') => string;

export async function applyControlRequest(
  api: Connection,
  { set, control, seen }: ControlRequest,
  signer: Signer,
  screen: Screen = (words) => words,
): Promise<Reply> {
  const applied = await applyControls(api, set, [control], { signer, seen }).catch((error: unknown) => {
    if (error instanceof Refusal) throw new HttpError(409, `Nothing was changed: ${screen(error.message, 'refusal')}`);
    if (!(error instanceof ApiError)) throw error;
    if (error.status === 0)
      throw new HttpError(
        502,
        `The cluster did not answer, so this may have happened or not: ${screen(error.message, 'refusal')}`,
      );
    throw new HttpError(error.status === 403 ? 403 : 502, `The cluster refused: ${screen(error.message, 'refusal')}`);
  });
  // The edit is stored, so a failure to read the answer is no failure of the control.
  const { outcome, message } = await answerTo(api, applied, ANSWER_MS).catch((): ControllerAnswer => ({
    outcome: 'Pending',
    message: '',
  }));
  if (outcome === 'Void') throw new HttpError(409, `This had no effect: ${screen(message, 'refusal')}`);
  const subject = applied.set.lane === undefined ? set.name : `${set.name}, lane ${applied.set.lane}`;
  if (outcome === 'Taken') {
    const outcomeIn = { set: applied.set, generation: applied.generation };
    return { message: `${subject}: ${screen(message, 'effect')}.`, outcomeIn };
  }
  return {
    message:
      `${subject}: nothing has happened yet. The request is stored, and takes effect if it still applies when the controller takes it up. ${screen(message, 'delay')}`.trim(),
  };
}
