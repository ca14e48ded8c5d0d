import { generateKeyPairSync } from 'node:crypto';
import {
  checkRunBody,
  eventEnvelope,
  issueBody,
  jobBody,
  pullRequestBody,
  reviewBody,
  runBody,
} from '../github/bodies.js';
import { startSimulatedGitHub } from '../github/simulated-github.js';
import { timestamp, type Job, type PullRequest, type Repository } from '../github/state.js';
import type { EmitOptions } from '../github/webhooks.js';

const APP_ID = 1;

export type Simulation = Awaited<ReturnType<typeof startSimulation>>;

/** The simulated GitHub with an App and a repository, and what people and runners do there. */
export async function startSimulation(secret: string) {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const github = await startSimulatedGitHub({ app: { id: APP_ID, publicKey } });
  const hook = github.addHook({ secret });
  const repository = github.addRepository('acme/api');
  github.settings.onEvent = (event, payload) => github.emit(event, payload);

  async function emit(
    event: string,
    action: string,
    subject: object,
    options?: EmitOptions,
    from: Repository = repository,
  ) {
    // Only tests read this list, and a demo may be left running.
    github.requests.length = 0;
    const payload = { action, ...subject, ...eventEnvelope(from) };
    return (await github.emit(event, payload, options)).guid;
  }
  const emitPullRequest = (action: string, pullRequest: PullRequest, options?: EmitOptions) =>
    emit(
      'pull_request',
      action,
      { pull_request: pullRequestBody(pullRequest) },
      options,
      pullRequest.repository,
    );

  return {
    hook,
    close: () => github.close(),
    variables: {
      GITHUB_API_URL: github.url,
      GITHUB_APP_ID: String(APP_ID),
      GITHUB_APP_PRIVATE_KEY: privateKey.export({ type: 'pkcs1', format: 'pem' }).toString(),
    },

    async openIssue(title: string): Promise<void> {
      await emit('issues', 'opened', { issue: issueBody(github.addIssue(repository, { title })) });
    },

    async openPullRequest(title: string, options?: EmitOptions) {
      const pullRequest = github.addPullRequest(repository, { title });
      const guid = await emitPullRequest('opened', pullRequest, options);
      return { pullRequest, guid, name: `${repository.fullName}#${pullRequest.number}` };
    },

    /** Opens a pull request in another repository, with an approval, a passed `lint` and a running `test`. */
    async openApproved(fullName: string, title: string) {
      const own = github.findRepository(fullName) ?? github.addRepository(fullName);
      own.rulesets.main = { checks: [{ context: 'lint' }, { context: 'test' }], approvals: 1 };
      const pullRequest = github.addPullRequest(own, { title });
      const emitCheck = (run: Parameters<typeof checkRunBody>[0], options?: EmitOptions) =>
        emit(
          'check_run',
          run.conclusion ? 'completed' : 'created',
          { check_run: checkRunBody(run) },
          options,
          own,
        );
      await emitPullRequest('opened', pullRequest);
      const review = {
        review: reviewBody(github.addReview(pullRequest)),
        pull_request: pullRequestBody(pullRequest),
      };
      await emit('pull_request_review', 'submitted', review, {}, own);
      await emitCheck(github.addCheckRun(pullRequest, { name: 'lint', conclusion: 'success' }));
      const test = github.addCheckRun(pullRequest, { name: 'test' });
      await emitCheck(test);
      return {
        pullRequest,
        name: `${fullName}#${pullRequest.number}`,
        passTest: (options?: EmitOptions) =>
          emitCheck(
            Object.assign(test, {
              status: 'completed',
              conclusion: 'success',
              completed_at: timestamp(),
            }),
            options,
          ),
      };
    },

    async merge(pullRequest: PullRequest): Promise<void> {
      const now = timestamp();
      Object.assign(pullRequest, {
        state: 'closed',
        merged_at: now,
        closed_at: now,
        updated_at: now,
      });
      await emitPullRequest('closed', pullRequest);
    },

    async startJob(): Promise<Job> {
      const run = github.addRun(repository, { status: 'in_progress' });
      const job = github.addJob(run);
      await emit('workflow_run', 'in_progress', { workflow_run: runBody(run) });
      await emit('workflow_job', 'queued', { workflow_job: jobBody(job) });
      Object.assign(job, { status: 'in_progress', runner_name: 'runner-1' });
      await emit('workflow_job', 'in_progress', { workflow_job: jobBody(job) });
      return job;
    },

    /** With `silently`, no webhook is sent or logged, so only asking GitHub finds it out. */
    async endJob(job: Job, conclusion: 'success' | 'failure', { silently = false } = {}) {
      Object.assign(job, { status: 'completed', conclusion, completed_at: timestamp() });
      Object.assign(job.run, { status: 'completed', conclusion, updated_at: timestamp() });
      if (silently) return;
      await emit('workflow_job', 'completed', { workflow_job: jobBody(job) });
      await emit('workflow_run', 'completed', { workflow_run: runBody(job.run) });
    },
  };
}
