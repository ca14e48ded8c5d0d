import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { createFolder } from './process.js';

const ROOT = fileURLToPath(new URL('../../', import.meta.url));

/**
 * The program of a build in which every workflow begins with one more command. Neither it nor the
 * real build can replay what the other has run.
 */
export async function buildWithChangedWorkflows() {
  const folder = createFolder({
    'extra-timer.js': `import { sleep } from '@temporalio/workflow';
      export const interceptors = () => ({
        inbound: [{ execute: (input, next) => (sleep('100d').catch(() => {}), next(input)) }],
      });`,
  });
  for (const name of ['dist', 'migrations', 'package.json'])
    cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const { code } = await bundleWorkflowCode({
    workflowsPath: join(folder, 'dist/workflows/bundle-entry.js'),
    workflowInterceptorModules: [join(folder, 'extra-timer.js')],
    logger: new DefaultLogger('ERROR'),
  });
  writeFileSync(join(folder, 'dist/workflow-bundle.js'), code);
  return join(folder, 'dist/cli/main.js');
}
