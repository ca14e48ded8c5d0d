import { checkRunBody } from '../bodies.js';
import { NOT_FOUND, ok, writing, type RepositoryCall, type Routes } from '../route.js';
import { timestamp, type CheckRun, type Given } from '../state.js';

function announceCheck({ announce }: RepositoryCall, run: CheckRun, ...actions: string[]): void {
  if (run.status === 'completed') run.completed_at = timestamp();
  for (const action of [...actions, ...(run.status === 'completed' ? ['completed'] : [])])
    announce('check_run', { action, check_run: checkRunBody(run) });
}

export const checkRoutes: Routes<RepositoryCall> = {
  'POST /check-runs': writing(['checks'], (call) => {
    const given = call.body as Given<CheckRun> & { head_sha: string };
    const at = { repository: call.repository, head: { ref: '', sha: given.head_sha } };
    const run = call.state.addCheckRun(at, {
      ...given,
      app: { id: 1, slug: 'simulated' },
      suite: 2,
    });
    announceCheck(call, run, 'created');
    return { status: 201, body: checkRunBody(run) };
  }),
  // One that is started again keeps its conclusion.
  'PATCH /check-runs/(\\d+)': writing(['checks'], (call) => {
    const run = call.repository.checkRuns.find(({ id }) => String(id) === call.captured[0]);
    if (!run) return NOT_FOUND;
    announceCheck(call, Object.assign(run, call.body));
    return ok(checkRunBody(run));
  }),
};
