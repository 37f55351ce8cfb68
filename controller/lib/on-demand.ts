/** Libraries that few installations need, and that cost time and memory to load. Each is loaded by its first use. */
import { createRequire } from 'node:module';

const load = createRequire(import.meta.url);

export const re2 = (): typeof import('re2js').RE2JS => (load('re2js') as typeof import('re2js')).RE2JS;

export const yaml = (): typeof import('yaml') => load('yaml') as typeof import('yaml');
