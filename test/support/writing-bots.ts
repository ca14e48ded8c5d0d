import { commentBody, pullRequestBody } from '../../src/dev/github/bodies.js';
import { commitSha, timestamp } from '../../src/dev/github/state.js';
import { explain } from '../../src/app/why/explain.js';
import { recheckReads } from '../../src/features/bots/reads/reads.js';
import { makeLookUps } from '../../src/features/bots/subjects/look-ups/look-ups.js';
import { writeWishes } from '../../src/features/bots/writes/writer.js';
import { openGitHub } from '../../src/platform/github/client.js';
import { openBots } from './named-bots.js';
import { delivery } from './payloads.js';
import { onFinished } from './services.js';
import { log } from './state.js';
import { waitFor } from './wait.js';

export const ALL = { pull_requests: 'write', contents: 'write', checks: 'write' };

/** As `openBots`, with the bot `bot`, an open pull request and a running bot-writer. GitHub sends the events of its writes. */
export async function openWritingBots({
  permissions = ALL,
  options = {},
  fields = {},
  ...more
} = {}) {
  const bots = await openBots(more);
  const { github, db, config, sdk } = bots;
  const services = { db, config, log, github: openGitHub(config.env, config.settings.github, db) };
  let applying = Promise.resolve();
  github.settings.onEvent = (event, payload) => {
    const sent = delivery(event, payload);
    applying = applying.then(() => bots.apply(sent));
  };
  onFinished(() => applying);

  function startWriter() {
    const stop = new AbortController();
    const step = { signal: stop.signal, log, saveProgress: () => undefined };
    const running = writeWishes(step, services, config.settings.workers['bot-writer'], {
      deadlineMs: Infinity,
    });
    const end = () => (stop.abort(), running);
    onFinished(end);
    return end;
  }
  async function addBot(name, given = ALL, runOptions = {}) {
    await sdk.bots.add(name, { permissions: given });
    await bots.register(name, runOptions);
  }
  await addBot('bot', permissions, options);
  const pull = await bots.open('acme/api', fields);

  /** Until the writer has nothing left, and the events that it caused are applied. */
  async function written() {
    await waitFor(
      async () => (await db.query('SELECT FROM bot_wishes WHERE due_at IS NOT NULL')).length === 0,
      { intervalMs: 10 },
    );
    await applying;
  }
  /** Claims that one pull request, due or not. */
  async function hold(name = 'bot', subject = pull) {
    await db.query(
      `UPDATE bot_queue SET due_at = '2000-01-01' WHERE bot = $1 AND subject_id = $2`,
      [name, subject.id],
    );
    return (await bots.claim(name)).find(({ id }) => id === String(subject.id));
  }
  const wish = async (want, name = 'bot', subject = pull) =>
    bots.act('finish', await hold(name, subject), { want }, name);
  /** An event that is later than any write so far. */
  function touch(subject, changed, action = 'edited', rest = {}) {
    const updated_at = timestamp(Math.max(Date.now(), Date.parse(subject.updated_at) + 1000));
    Object.assign(subject, changed, { updated_at });
    return bots.send('pull_request', subject.repository, {
      action,
      ...rest,
      pull_request: pullRequestBody(subject),
    });
  }
  const announce = (comment, action = 'created', subject = pull) =>
    bots.send('issue_comment', subject.repository, {
      action,
      issue: { id: subject.issueId, number: subject.number, pull_request: {} },
      comment: commentBody(comment),
      sender: comment.user,
    });

  return {
    ...bots,
    pull,
    repository: pull.repository,
    stopWriter: startWriter(),
    startWriter,
    addBot,
    written,
    hold,
    wish,
    want: async (...args) => (await wish(...args), written()),
    touch,
    push: (subject = pull, changed = {}) =>
      touch(
        subject,
        { head: { ...subject.head, sha: commitSha(subject.head.sha) }, ...changed },
        'synchronize',
      ),
    announce,
    async say(body, { dropped = false, ...given } = {}) {
      const comment = github.addComment(pull, { body, ...given });
      if (!dropped) await announce(comment);
      return comment;
    },
    services,
    async lookUp() {
      await db.query(
        'UPDATE bot_look_ups SET due_at = now() WHERE due_at IS NOT NULL AND refusal IS NULL',
      );
      return makeLookUps(services, config.settings.workers['bot-sync']);
    },
    recheck: () => recheckReads(services),
    /** The requests about repositories since the last look, as `POST /issues/1/labels`. */
    requests: (pattern = /./) =>
      github.requests
        .splice(0)
        .flatMap(({ method, path }) =>
          path.startsWith('/repos/') ? `${method} ${path.replace('/repos/acme/api', '')}` : [],
        )
        .filter((request) => pattern.test(request)),
    async why(subject = pull) {
      const parts = {
        config,
        db,
        github: async () => services.github,
        monitor: { report: async () => ({ workers: [] }) },
      };
      const { why, next } = await explain(
        parts,
        typeof subject === 'string' ? subject : `${subject.repository.fullName}#${subject.number}`,
      );
      return [...why, ...next.flatMap(({ what, when }) => [what, when])].join(' ');
    },
  };
}

export const WRITE = /^(?!GET)/;
export const textsOf = ({ comments }) => comments.map(({ body }) => body.replace(/^<!--.*\n/, ''));
