// Compiled against the installed `hookwarden-client`, and run, by scripts/check-install.js.
import assert from 'node:assert/strict';
import {
  connect,
  type BotContext,
  type BotHandler,
  type CallRecord,
  type ReplayResult,
  type Want,
} from 'hookwarden-client';
import { testHandler, type HandlerTest } from 'hookwarden-client/testing';
import { z } from 'zod';

const same = <Type,>(value: Type) => value;

const handler: BotHandler = async ({ pullRequest, checks, reviews, step }) => {
  const { owner, repo, number, title, headSha } = pullRequest;
  same<[string, string, number, string, string]>([owner, repo, number, title, headSha]);
  // @ts-expect-error A misspelt conclusion.
  checks.some(({ conclusion }) => conclusion === 'sucess');
  // @ts-expect-error Only GitHub's API writes it in capitals.
  reviews.some(({ state }) => state === 'APPROVED');
  // @ts-expect-error A merged one is `closed`.
  same(pullRequest.state === 'merged');

  const stored = await step('t', async () => ({ at: new Date(0), ids: [1n], size: 2 }));
  assert.deepEqual(same<{ at: string; ids: string[]; size: number }>(stored), {
    at: '1970-01-01T00:00:00.000Z',
    ids: ['1'],
    size: 2,
  });
  // @ts-expect-error It has been through JSON.
  same<Date>(stored.at);
  return { note: `${owner}/${repo}#${number}` };
};

assert.equal((await testHandler(handler)).result.note, 'acme/api#1');

const labeller: BotHandler = async ({ files, config, commands, permission, mergeability }) => {
  const areas = await config('areas.yml', z.record(z.string(), z.array(z.string())));
  // @ts-expect-error There may be no such file.
  same<Record<string, string[]>>(areas);
  const unchecked = await config('areas.yml');
  // @ts-expect-error Without a schema, it is unknown.
  same<object | undefined>(unchecked);
  // @ts-expect-error GitHub's API calls it so, and Hookwarden `write`.
  same((await permission('mona')) === 'push');
  // @ts-expect-error They may be unknown.
  same<unknown[]>((await mergeability()).requiredChecks);

  const paths = (await files()).map(({ path }) => path);
  const labels = Object.entries(areas ?? {})
    .filter(([, folders]) => folders.some((folder) => paths.some((it) => it.startsWith(folder))))
    .map(([label]) => label);
  const addLabels = commands.filter(({ isNew }) => isNew).map(({ args }) => args);
  return { want: { labels, addLabels, comments: { summary: null } } };
};

same<Want>({ checks: { size: { conclusion: 'success' } }, merge: { method: 'squash' } });
// @ts-expect-error A misspelt field.
same<Want>({ lables: [] });
// @ts-expect-error A misspelt conclusion.
same<BotHandler>(() => ({ want: { checks: { size: { conclusion: 'sucess' } } } }));
// @ts-expect-error To merge is a wish of its own.
same<BotHandler>(() => ({ want: { state: 'merged' } }));

const { writes } = await testHandler(labeller, {
  files: ['docs/a.md'],
  config: { 'areas.yml': { docs: ['docs/'], ci: ['.github/'] } },
  commands: ['/label bug'],
});
assert.deepEqual(writes, [
  { field: 'labels', key: '', value: ['docs'] },
  { field: 'addLabels', key: 'bug', value: 'bug' },
  { field: 'comments', key: 'summary', value: null },
]);
await assert.rejects(testHandler(labeller, { config: { 'areas.yml': { docs: 1 } } }), /docs/);

const triage: BotHandler<'issue'> = async (context) => {
  const { kind, issue, now, comments, refresh } = context;
  same<['issue', number, string[], Date]>([kind, issue.number, issue.assignees, now]);
  // @ts-expect-error Only a pull request has files.
  same(context.files);
  // @ts-expect-error Nor is it a pull request.
  same(context.pullRequest);
  same<unknown[]>(await comments());
  const { lastHumanActivityAt } = (await refresh()).issue;
  return { note: `${+now - +lastHumanActivityAt} ms` };
};

const quiet = { issue: { lastHumanActivityAt: new Date(0) }, now: new Date(5) };
assert.equal((await testHandler(triage, quiet)).result.note, '5 ms');

type Kind = 'pull_request' | 'issue' | 'workflow_run' | 'merge_group' | 'repository';

function nameOf(context: BotContext<Kind>): string {
  // @ts-expect-error It is there only once `kind` has said so.
  same(context.issue);
  switch (context.kind) {
    case 'pull_request':
      same<[Date, unknown]>([context.pullRequest.lastHumanActivityAt, context.files]);
      return context.runs.map(({ workflowName }) => workflowName).join();
    case 'issue':
      return context.issue.title;
    case 'workflow_run':
      // @ts-expect-error A misspelt conclusion.
      context.jobs.some(({ conclusion }) => conclusion === 'failed');
      // @ts-expect-error A run has no conversation.
      same(context.comments);
      same<number[]>(context.pullRequests.map(({ number }) => number));
      return context.run.workflowName;
    case 'merge_group':
      same<boolean[]>(context.checks.map(({ passed }) => passed));
      return context.mergeGroup.baseRef;
    case 'repository':
      same<boolean[]>(context.pushes.map(({ forced }) => forced));
      return context.repository.repo;
  }
}

for (const [test, note] of [
  [{ runs: [{ workflowName: 'Lint' }] }, 'Lint'],
  [{ issue: { title: 'A bug' } }, 'A bug'],
  [{ run: {} }, 'CI'],
  [{ mergeGroup: {} }, 'main'],
  [{ repository: {} }, 'api'],
] satisfies [HandlerTest, string][]) {
  const { result } = await testHandler<Kind>((context) => ({ note: nameOf(context) }), test);
  assert.equal(result.note, note);
}

same<Want>({ issues: { files: { title: 'Add a licence' }, owners: null } });
// @ts-expect-error An issue needs a title.
same<Want>({ issues: { files: { body: 'Add a licence' } } });

const client = await connect();

// Compiled, and never called.
same(async () => {
  const { bots } = client;
  await bots.run('a', { on: 'issue' }, triage);
  await bots.run('a', { on: 'repository', cron: '@daily' }, ({ repository }) => ({
    note: repository.repo,
  }));
  await bots.run('a', { on: ['pull_request', 'merge_group'] }, (context) => {
    same<unknown[]>(context.checks);
    // @ts-expect-error A merge group has no files.
    same(context.files);
    return {
      note: context.kind === 'merge_group' ? context.mergeGroup.headSha : context.pullRequest.title,
    };
  });
  // @ts-expect-error Without `on`, it is called with pull requests.
  await bots.run('a', {}, triage);
  // @ts-expect-error The handler takes only one of the two.
  await bots.run('a', { on: ['issue', 'pull_request'] }, triage);
  // @ts-expect-error The event's name is not the kind's.
  await bots.run('a', { on: 'issues' }, () => undefined);

  await bots.add('b', { dryRun: true });
  await bots.run('b', { version: 'abc' }, ({ dryRun }) => ({
    note: String(same<boolean>(dryRun)),
  }));
  await bots.update('b', { dryRun: false, replaces: 'a' });
  // @ts-expect-error A live bot cannot become a dry run.
  await bots.update('b', { dryRun: true });
  same<ReplayResult>(await bots.replay('a', triage, { since: '7d' }));
  for (const { id } of (await bots.calls('a', { subject: 'acme/api#3', failed: true })).items)
    await testHandler(triage, same<CallRecord>(await bots.export(id)));
});

// @ts-expect-error Only `hookwarden` steers loops.
same(client.trigger);
const stop = new AbortController();
await client.bots.run('typed', { signal: stop.signal }, async (context) => {
  console.log((await handler(context))?.note);
  stop.abort();
});
