import { applyDeliveries } from '../../src/core/apply/apply.js';
import { applyOptions } from '../../src/core/apply/options.js';
import { insertDeliveries } from '../../src/core/deliveries/store/deliveries.js';
import {
  checkRunBody,
  eventEnvelope,
  jobBody,
  pullRequestBody,
  reviewBody,
  runBody,
} from '../../src/dev/github/bodies.js';
import { timestamp } from '../../src/dev/github/state.js';
import { adminToken, serveAdmin } from './bot.js';
import { startGitHub } from './github.js';
import { delivery } from './payloads.js';
import { onFinished } from './services.js';
import { log, openState } from './state.js';

/**
 * The admin API on a database of its own, with the simulated GitHub behind it. `credentials` is `app`,
 * `token` or `none`. A builder changes GitHub, and applies the event for that unless it is `dropped`.
 */
export async function openBots({ settings = {}, credentials = 'app' } = {}) {
  const github = await startGitHub();
  const state = await openState();
  const { db } = state;
  const given = {
    app: () => github.appEnv,
    token: () => github.env,
    none: () => ({ GITHUB_API_URL: github.url }),
  };
  const env = { DATABASE_URL: state.url, ...given[credentials]() };
  const admin = await serveAdmin(db, { botLogins: ['Our-Bot[bot]'], ...settings }, env);

  async function apply(...deliveries) {
    const stored = await insertDeliveries(db, deliveries);
    await applyDeliveries(db, log, stored, applyOptions(admin.config));
    return stored;
  }
  async function send(event, repository, payload) {
    return (await apply(delivery(event, { ...eventEnvelope(repository), ...payload })))[0];
  }
  let clockMs = Date.now() - 3_600_000;
  const later = () => timestamp((clockMs += 1000));
  const change = (pull, fields = {}, action = 'edited', more = {}) =>
    send('pull_request', pull.repository, {
      action,
      ...more,
      pull_request: pullRequestBody(Object.assign(pull, fields, { updated_at: later() })),
    });

  async function request(path, body = {}, { token = adminToken, method = 'POST' } = {}) {
    const response = await fetch(`${admin.adminUrl}/api/v1/${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: method.startsWith('P') ? JSON.stringify(body) : undefined,
    });
    return { ...(await response.json()), status: response.status };
  }
  const claim = async (name = 'bot', options = {}) =>
    (await request(`bots/${name}/claim`, { limit: 100, ...options })).items;
  const act = (action, { id, claimToken }, body = {}, name = 'bot') =>
    request(`bots/${name}/claims/${id}/${action}`, { claimToken, ...body });

  return {
    ...state,
    ...admin,
    github,
    env,
    apply,
    send,
    change,
    later,
    request,
    claim,
    act,
    register: (name = 'bot', options = {}) => request(`bots/${name}/register`, options),

    /** Its repository has been known for long, unless it `isNew`. */
    async open(fullName = 'acme/api', { action = 'opened', isNew = false, ...fields } = {}) {
      const pull = github.addPullRequest(
        github.findRepository(fullName) ?? github.addRepository(fullName),
        fields,
      );
      await change(pull, {}, action);
      if (!isNew)
        await db.query(
          `UPDATE github_repositories SET first_seen_at = '2020-01-01' WHERE id = $1`,
          [pull.repository.id],
        );
      return pull;
    },
    async check(pull, { dropped = false, ...fields } = {}) {
      const run = github.addCheckRun(pull, fields);
      if (!dropped)
        await send('check_run', pull.repository, {
          action: 'created',
          check_run: checkRunBody(run),
        });
      return run;
    },
    /** An attempt of an Actions run on its head, with a job and a check run for each `[name, conclusion]`. */
    async attempt(pull, results, { rerunOf = undefined, dropped = [], ...fields } = {}) {
      const { repository, head } = pull;
      const run =
        rerunOf ??
        github.addRun(repository, { head_sha: head.sha, head_branch: head.ref, ...fields });
      Object.assign(run, {
        run_attempt: run.run_attempt + (rerunOf ? 1 : 0),
        run_started_at: later(),
      });
      const emit = (event, body) =>
        dropped.includes(event) || send(event, repository, { [event]: body });
      await emit('workflow_run', runBody(run));
      for (const [name, conclusion] of results) {
        const job = github.addJob(run, { name, conclusion });
        await emit('workflow_job', jobBody(job));
        await emit(
          'check_run',
          checkRunBody(
            github.addCheckRun(pull, { id: job.id, name, conclusion, suite: run.check_suite_id }),
          ),
        );
      }
      return run;
    },
    async status(pull, { dropped = false, ...fields } = {}) {
      const status = github.addStatus(pull, fields);
      if (!dropped) await send('status', pull.repository, status);
    },
    async review(pull, { dropped = false, action = 'submitted', ...fields } = {}) {
      const review = github.addReview(pull, { submitted_at: later(), ...fields });
      if (!dropped)
        await send('pull_request_review', pull.repository, {
          action,
          review: reviewBody(review),
          pull_request: pullRequestBody(pull),
        });
      return review;
    },
    comment: (pull, comment = {}, more = {}) =>
      send('issue_comment', pull.repository, {
        action: 'created',
        issue: { id: 1, number: pull.number, pull_request: {} },
        comment: { body: 'Hi', ...comment },
        ...more,
      }),

    /** Claims and finishes all that is due, and returns those claims. */
    async drain(name = 'bot') {
      const claims = await claim(name);
      for (const held of claims) await act('finish', held, {}, name);
      return claims;
    },
    /** As if this much time had passed for the queues. */
    elapse: (interval) =>
      db.query(
        'UPDATE bot_queue SET due_at = due_at - $1::interval, backoff_until = backoff_until - $1::interval',
        [interval],
      ),

    /** Runs a bot until the test ends, and returns the errors that it outlived. */
    run(name, options, handler, sdk = admin.sdk) {
      const stop = new AbortController();
      const errors = [];
      const ended = sdk.bots.run(
        name,
        { signal: stop.signal, onError: (error) => errors.push(error), ...options },
        handler,
      );
      const end = () => (stop.abort(), ended);
      onFinished(end);
      return { errors, end };
    },
  };
}

export const numbersOf = (claims) =>
  claims.map(({ pullRequest }) => pullRequest.number).sort((a, b) => a - b);

export const resultsOf = ({ checks }) =>
  checks.map(({ name, status, conclusion }) => `${name} ${conclusion ?? status}`);
export const verdictsOf = ({ reviews }) => reviews.map(({ author, state }) => `${author} ${state}`);

/** With the bot `bot` and one open pull request. */
export async function withOne(options = {}, fields = {}) {
  const bots = await openBots(options);
  await bots.register();
  const pull = await bots.open('acme/api', fields);
  /** What the bot would be told now, with or without `refresh()`. */
  async function look({ refresh = false } = {}) {
    await bots.sdk.bots.wake('bot');
    const claims = await bots.claim();
    const held = claims.find(({ id }) => id === String(pull.id));
    const state = refresh ? await bots.act('refresh', held) : held;
    for (const claim of claims) await bots.act('finish', claim);
    return state;
  }
  return { ...bots, pull, look };
}
