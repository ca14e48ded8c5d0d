import type { Explanation } from '../../contracts/why.js';
import { explained } from '../../core/why/explanation.js';
import { REFERENCE_FORMS, type Reference } from '../../core/why/reference.js';
import { nextStepByLoop, type WhyContext } from '../../core/why/timing.js';
import { DAY, describeDuration } from '../../platform/duration.js';

export interface UnknownFacts {
  repositoryKnown: boolean;
  hasSources: boolean;
  logDays: number;
  retention: number;
  finishedRetention: number;
}

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const EVENTS = {
  numbered: '`pull_request` or `issues`',
  run: '`workflow_run`',
  job: '`workflow_job`',
  merge_group: '`merge_group`',
  repository: '`repository`',
};

/** The likely reasons for which we have no row, and what to try. */
export function explainUnknown(
  thing: Reference,
  facts: UnknownFacts,
  context: WhyContext,
): Explanation {
  const { logDays, hasSources } = facts;
  const check = {
    worker: 'hooks',
    does: "checks GitHub's log, and recovers any delivery that we missed",
    needsGitHub: true,
    obstacle:
      context.hasCredentials &&
      !hasSources &&
      'no delivery log is checked. List the hook in workers.hooks.sources, and restart',
  };
  const audit = {
    command: `hookwarden audit --since ${logDays}d`,
    does: "compares GitHub's delivery log with ours; --recover closes a gap",
  };
  const backfill = {
    command: 'hookwarden backfill',
    does: 'loads the open pull requests and issues, unfinished runs and queued jobs',
  };
  return explained(
    { kind: 'unknown', id: null, url: null, subject: nameOf(thing) },
    {
      state: 'not known',
      why: thing.kind === 'delivery' ? deliveryReasons(thing.id, facts) : rowReasons(thing, facts),
      next: [nextStepByLoop(check, context)],
      commands: thing.kind === 'delivery' ? [audit] : [backfill, audit],
    },
  );
}

function nameOf(thing: Reference): string {
  if (thing.kind === 'delivery') return `Delivery ${thing.id}`;
  if (thing.kind === 'numbered') return `${thing.repository}#${thing.number}`;
  if (thing.kind === 'repository') return thing.repository;
  if (thing.kind === 'merge_group') return `Merge group ${thing.sha} in ${thing.repository}`;
  return `${thing.kind === 'run' ? 'Run' : 'Job'} ${thing.id} in ${thing.repository}`;
}

function deliveryReasons(id: string, { retention, logDays }: UnknownFacts) {
  return [
    ...(UUID.test(id)
      ? []
      : [`That does not look like a GUID of GitHub's. Give ${REFERENCE_FORMS}.`]),
    `It may not have reached us, or have been refused, as for a wrong secret. GitHub's log has it for ${describeDuration(logDays * DAY)}.`,
    'It may have come while PostgreSQL was down, and still be on the queue github-database.',
    `It may be over ${describeDuration(retention)} old, and so deleted by cleanup.`,
  ];
}

function rowReasons(
  thing: Exclude<Reference, { kind: 'delivery' }>,
  facts: UnknownFacts,
): string[] {
  if (!facts.repositoryKnown) {
    return [
      `We know no repository named ${thing.repository}. Check the spelling, and use its present name if it was renamed.`,
      'The App may not be installed there, or no hook of that repository may point at Hookwarden.',
    ];
  }
  const reasons = [
    'It may have had no event since Hookwarden was set up.',
    `The App or hook may not be subscribed to ${EVENTS[thing.kind]} events.`,
    'Its delivery may have been missed, or be pending, held or dead.',
  ];
  if (thing.kind === 'run' || thing.kind === 'job')
    reasons.push(
      `It may have ended so long ago that cleanup has deleted it. That takes ${describeDuration(facts.finishedRetention)}${thing.kind === 'run' ? `, or ${describeDuration(2 * facts.retention)} if it succeeded` : ''}.`,
    );
  if (thing.kind === 'job' && thing.runId !== null)
    reasons.push(
      `An older address that ends in /jobs/N may not hold the job's id. \`hookwarden jobs list --run-id ${thing.runId}\` lists the run's jobs.`,
    );
  return reasons;
}
