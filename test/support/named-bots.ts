import { applyDeliveries } from '../../src/core/apply/apply.js';
import { insertDeliveries } from '../../src/core/deliveries/store/deliveries.js';
import {
  checkRunBody,
  eventEnvelope,
  pullRequestBody,
  reviewBody,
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
  const admin = await serveAdmin(db, settings, env);

  async function send(event, repository, payload) {
    const stored = await insertDeliveries(db, [
      delivery(event, { ...eventEnvelope(repository), ...payload }),
    ]);
    await applyDeliveries(db, log, stored, { appId: '1', botLogins: ['Our-Bot[bot]'] });
    return stored[0];
  }
  let clockMs = Date.now() - 3_600_000;
  const later = () => timestamp((clockMs += 1000));
  const change = (pull, fields = {}, action = 'edited') =>
    send('pull_request', pull.repository, {
      action,
      pull_request: pullRequestBody(Object.assign(pull, fields, { updated_at: later() })),
    });

  async function request(path, body = {}, { token = adminToken, method = 'POST' } = {}) {
    const response = await fetch(`${admin.adminUrl}/api/v1/${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: method === 'POST' ? JSON.stringify(body) : undefined,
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
    send,
    change,
    request,
    claim,
    act,
    register: (name = 'bot', options = {}) => request(`bots/${name}/register`, options),

    async open(fullName = 'acme/api', { action = 'opened', ...fields } = {}) {
      const pull = github.addPullRequest(
        github.findRepository(fullName) ?? github.addRepository(fullName),
        fields,
      );
      await change(pull, {}, action);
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
          pull_request: { id: pull.id },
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
