import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { repository } from '../support/payloads.js';
import { createFolder, startProgram } from '../support/process.js';
import { eventually } from './installation.js';

const PROGRAM = fileURLToPath(new URL('bot-program.js', import.meta.url));

/**
 * Has a release store a named bot with a token, a step on each of the two `pulls`, a claim on the
 * first and two queued events on the second. Returns the check that all of it has come through.
 */
export async function leaveBotWork({ github, cli, sql }, release, serve, pulls) {
  const add = ['bots', 'add', 'greeter', '--repository', 'acme/api', '--json'];
  const { token } = (await cli(release, add, { ADMIN_PORT: new URL(serve.adminUrl).port })).json();

  /** The program always uses the release's SDK. */
  function run({ adminUrl }) {
    const env = {
      SDK: join(release, 'dist/index.js'),
      ADMIN_URL: adminUrl,
      HOOKWARDEN_BOT_TOKEN: token,
      TOKEN: github.env.GITHUB_TOKEN,
    };
    const { output, kill } = startProgram(process.execPath, [PROGRAM], {
      cwd: createFolder(),
      env,
    });
    const calls = () =>
      output.stdout
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    return {
      callFor: ({ number }, comment) =>
        eventually(() => {
          if (output.stderr) throw new Error(output.stderr);
          return calls().find(
            (call) => call.number === number && (!comment || call.comments.includes(comment)),
          );
        }),
      stop: async () => expect(await kill('SIGTERM')).toMatchObject({ code: 0, stderr: '' }),
    };
  }
  async function comment(server, { number }, body) {
    const { id } = await server.post('issue_comment', {
      action: 'created',
      repository: repository(),
      sender: { login: 'mona' },
      issue: { id: number, number, pull_request: {} },
      comment: { body },
    });
    const applied = `SELECT FROM github_deliveries WHERE id = '${id}' AND state = 'applied'`;
    await eventually(async () => (await sql(applied))[0]);
  }

  const [claimed, queued] = pulls;
  const before = run(serve);
  const first = await Promise.all(pulls.map((pull) => before.callFor(pull)));
  await before.stop();
  await comment(serve, claimed, 'claimed');
  const { items } = await serve.api('bots/greeter/claim', { limit: 100 }, token);
  expect(items).toMatchObject([{ pullRequest: { number: claimed.number } }]);
  const [{ id, claimToken }] = items;
  for (const body of ['one', 'two']) await comment(serve, queued, body);

  return async function expectBotToGoOn(next) {
    const act = (action, more) =>
      next.api(`bots/greeter/claims/${id}/${action}`, { claimToken, ...more }, token);
    expect(await act('get-step', { key: 'greet' })).toEqual({
      found: true,
      result: first[0].greeting,
    });
    await act('finish');

    const after = run(next);
    expect(await after.callFor(queued)).toEqual({ ...first[1], comments: ['one', 'two'] });
    github.addCheckRun(claimed, { name: 'lint' });
    await comment(next, claimed, '/ask');
    expect(await after.callFor(claimed, '/ask')).toEqual({
      ...first[0],
      comments: ['/ask'],
      answers: {
        checks: ['lint'],
        reviews: [expect.objectContaining({ author: 'hubot', state: 'approved' })],
        number: claimed.number,
      },
    });
    await after.stop();
  };
}
