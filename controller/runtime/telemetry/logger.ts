/** The log, as a chain of winston formats: add the time, choose the keys, write JSON or text, and escape the line. */
import type { Writable } from 'node:stream';
import winston from 'winston';
import type { Log, LogFields, LogFormat, LogLevel } from '../../lib/log.ts';

export interface LogOptions {
  level: LogLevel;
  format: LogFormat;
  /** Standard error by default, as with Argo CD. */
  stream?: Writable;
}

type Entry = winston.Logform.TransformableInfo;

const { combine, json, printf, timestamp } = winston.format;
/** Where winston keeps an entry's level, and the line that a format has made of the entry. */
const LEVEL = Symbol.for('level');
const LINE = Symbol.for('message');
/** Control characters, line separators and the marks that reorder text. They could forge a line or drive a terminal. */
const UNSAFE = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;
const RESERVED_KEYS = new Set(['time', 'level', 'msg']);

/** Argo CD's keys and level names, so that its log pipelines read our lines. A field `time` becomes `fields.time`. */
const argoCdKeys = winston.format((entry) => {
  const level = entry.level === 'warn' ? 'warning' : entry.level;
  const line: LogFields = { time: entry.timestamp, level, msg: entry.message, [LEVEL]: entry[LEVEL] };
  for (const [key, value] of Object.entries(entry.fields as LogFields))
    if (value !== undefined) line[RESERVED_KEYS.has(key) ? `fields.${key}` : key] = printable(value);
  return line as Entry;
});

const escapeUnsafe = printf((entry) =>
  String(entry[LINE]).replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`),
);

const FORMATS = {
  json: json({ deterministic: false, replacer }),
  text: printf((entry) =>
    Object.entries(entry)
      .map(([key, value]) => `${word(key)}=${word(value)}`)
      .join(' '),
  ),
};

export function createLog({ level, format, stream = process.stderr }: LogOptions): Log {
  const logger = winston.createLogger({
    level,
    format: combine(timestamp(), argoCdKeys(), FORMATS[format], escapeUnsafe),
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- winston types its own class as an interface
    transports: [new winston.transports.Stream({ stream, eol: '\n' })],
  });
  // winston formats an entry before it looks at the level, so a level that is off never reaches it. The fields stay
  // nested, because winston would append a field named `message` to the message.
  const at = (name: LogLevel): Log[LogLevel] =>
    logger.isLevelEnabled(name)
      ? (message, fields = {}) => void logger.log({ level: name, message, fields })
      : () => undefined;
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

/** An error gives only its message: its other properties may hold a request, credentials included. */
function replacer(_key: string, value: unknown): unknown {
  if (value instanceof Error) return value.message;
  return ['bigint', 'function', 'symbol'].includes(typeof value) ? String(value) : value;
}

/** Replaces a value that has a cycle or a getter that throws, so that logging never fails. */
function printable(value: unknown): unknown {
  try {
    if (typeof value === 'object') JSON.stringify(value, replacer);
    return value;
  } catch {
    return '(unprintable)';
  }
}

/** A key or value of the text format, quoted where it must be. */
function word(value: unknown): string {
  if (typeof value === 'string') return /^[\w./@:+-]+$/.test(value) ? value : JSON.stringify(value);
  const encoded = JSON.stringify(value, replacer);
  return encoded.startsWith('"') ? encoded : word(encoded);
}
