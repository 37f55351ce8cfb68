/**
 * The definitions of Argo CD's gRPC messages, read from the `argocd` program, which holds each .proto file as a compressed
 * descriptor. The repo-server's reflection can't be used: it lists the services, but finds none of their messages.
 */
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { inflateRawSync } from 'node:zlib';
import protobuf from 'protobufjs';

const File = protobuf
  .parse(
    `syntax = "proto3";
    message File { string name = 1; repeated Message messages = 4; }
    message Message { string name = 1; repeated Field fields = 2; repeated Message nested = 3; }
    message Field { string name = 1; int32 number = 3; int32 label = 4; int32 type = 5; string typeName = 6; }`,
  )
  .root.lookupType('File');

const GZIP_HEADER = Buffer.from('1f8b08000000000002ff', 'hex');
const WANTED =
  /(reposerver\/repository\/repository|application\/v1alpha1\/generated|apimachinery\/.*\/generated)\.proto$/;
const SCALARS = { 3: 'int64', 5: 'int32', 8: 'bool', 9: 'string', 12: 'bytes' };
const REPEATED = 3;

export interface DescribedField {
  name: string;
  number: number;
  repeated: boolean;
  /** A scalar's or a message's name. A map is a repeated message with a `key` and a `value`. */
  type: string;
}

/** The fields of each message, by the message's name without its package. `path` is a PATH that has `argocd`. */
export function argocdMessages(path: string): Map<string, DescribedField[]> {
  const candidates = path.split(delimiter).map((folder) => join(folder, 'argocd'));
  const program = readFileSync(candidates.find((file) => existsSync(file)));
  const messages = [];
  for (let at = program.indexOf(GZIP_HEADER); at >= 0; at = program.indexOf(GZIP_HEADER, at + 1)) {
    const file = descriptorIn(program.subarray(at, at + 2 ** 20));
    if (WANTED.test(file?.name)) messages.push(...file.messages);
  }
  const entries = ({ name, fields, nested }, prefix = '') => [
    [prefix + name, fields.map(fieldOf)],
    ...nested.flatMap((inner) => entries(inner, `${name}.`)),
  ];
  return new Map(messages.flatMap((message) => entries(message)));
}

/** Undefined for compressed data of another kind. */
function descriptorIn(bytes: Buffer) {
  try {
    return File.toObject(File.decode(inflateRawSync(bytes.subarray(GZIP_HEADER.length))), { defaults: true });
  } catch {
    return undefined;
  }
}

function fieldOf({ name, number, label, type, typeName }): DescribedField {
  return { name, number, repeated: label === REPEATED, type: SCALARS[type] ?? typeName.replace(/^[^A-Z]*/, '') };
}
