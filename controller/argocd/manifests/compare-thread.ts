/** Parses and compares manifests in a worker thread, since an Application may have megabytes of them. */
import { compare, type ComparisonRequest } from '../../diff/compare.ts';
import { serve } from '../../lib/thread.ts';

export const compareService = serve(import.meta.url, (request: ComparisonRequest) => Promise.resolve(compare(request)));
