import fc from 'fast-check';
import {
  eventEnvelope,
  issueBody,
  jobBody,
  pullRequestBody,
  runBody,
} from '../../dist/dev/github/bodies.js';
import { timestamp } from '../../dist/dev/github/state.js';

/** A source of numbers from 0 up to 1 that the seed decides. */
export function seededRandom(seed) {
  let round = 0;
  let numbers = [];
  return () => {
    if (numbers.length === 0)
      numbers = fc.sample(fc.noBias(fc.nat(2 ** 30 - 1)), {
        seed: seed + 1_000_003 * round++,
        numRuns: 10_000,
      });
    return numbers.pop() / 2 ** 30;
  };
}

/** Moves each item up to `distance` places. */
export function shuffled(items, random, distance = items.length) {
  return items
    .map((item, index) => ({ item, place: index + distance * random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);
}

/**
 * The lives of pull requests, issues, runs and jobs, in their true order, with many events in one
 * second. The simulated GitHub is left holding the end of each.
 */
export function liveOut(github, repository, count, random) {
  const events = [];
  const startMs = Date.now();
  const add = (event, action, key, body) => {
    const payload = { action, [key]: body, ...eventEnvelope(repository) };
    events.push({
      guid: `drill-${events.length}`,
      subject: `${key} ${body.id}`,
      event,
      payload: structuredClone(payload),
    });
  };
  while (events.length < count) {
    let ms = startMs;
    const later = () => timestamp((ms += random() < 0.5 ? 0 : 1000));
    const live = (subject, event, key, bodyOf, steps) => {
      for (const [action, changes] of steps)
        add(event, action, key, bodyOf(Object.assign(subject, changes)));
    };
    const edits = (last) => [
      ['opened', {}],
      ['edited', { title: `Title ${events.length}`, updated_at: later() }],
      [
        last,
        { ...(last === 'closed' ? { state: 'closed' } : { labels: ['bug'] }), updated_at: later() },
      ],
    ];
    const created = { created_at: timestamp(startMs), updated_at: timestamp(startMs) };
    live(
      github.addPullRequest(repository, created),
      'pull_request',
      'pull_request',
      pullRequestBody,
      edits(random() < 0.5 ? 'closed' : 'labeled'),
    );
    live(
      github.addIssue(repository, created),
      'issues',
      'issue',
      issueBody,
      edits(random() < 0.5 ? 'closed' : 'labeled'),
    );
    const run = github.addRun(repository, created);
    // No run succeeds, since cleanup would delete its row at a time of its own.
    live(run, 'workflow_run', 'workflow_run', runBody, [
      ['requested', {}],
      ['in_progress', { status: 'in_progress', updated_at: later() }],
      ['completed', { status: 'completed', conclusion: 'failure', updated_at: later() }],
    ]);
    live(
      github.addJob(run, { created_at: created.created_at }),
      'workflow_job',
      'workflow_job',
      jobBody,
      [
        ['queued', {}],
        ['in_progress', { status: 'in_progress', runner_name: 'r1', started_at: later() }],
        ['completed', { status: 'completed', conclusion: 'success', completed_at: later() }],
      ],
    );
  }
  return events;
}
