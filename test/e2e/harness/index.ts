export { Controller } from '../../../hack/stack/controller.ts';
export { freePort } from '../../../hack/stack/ports.ts';
export { Repository } from '../../../hack/stack/repository.ts';
export { waitFor } from '../../../hack/stack/wait.ts';
export { DEV_AND_PROD, ENVIRONMENTS, listOf, steps } from './manifests.ts';
export { Parent } from './parent.ts';
export { scenario } from './pool.ts';
export { Scenario } from './scenario.ts';
export { argocdExtension, command, stack } from './stack.ts';
