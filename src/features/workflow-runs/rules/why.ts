import type { Explanation } from '../../../contracts/why.js';
import type { WorkflowRunItem } from '../../../contracts/workflow-runs.js';
import {
  explained,
  sentence,
  titled,
  type StateExplanation,
} from '../../../core/why/explanation.js';
import {
  deletion,
  nextStepByLoop,
  NO_REPOSITORY,
  relative,
  type WhyContext,
} from '../../../core/why/timing.js';
import { describeDuration } from '../../../platform/duration.js';
import { counted } from '../../../platform/text/counted.js';

export interface RunFacts {
  run: WorkflowRunItem;
  /** The last look-up, if no event has come since. */
  lookUp: { at: Date; nextAt: Date | null } | null;
  /** The rerun verdict on this attempt. */
  verdict: { name: string; recheckAt: Date | null } | null;
  reruns: { attempt: number; outcome: string; detail: string | null; at: Date }[];
}

export interface RunPolicy {
  quietFor: number;
  rerunCancelled: boolean;
  maxReruns: number;
  maxRerunAge: number;
  finishedRetention: number;
}

const VERDICTS: Record<string, string> = {
  eligible: 'it passed every guard',
  not_cancelled: 'GitHub no longer shows this attempt as cancelled',
  too_old: 'it is too old',
  from_fork: 'it comes from a fork',
  superseded: 'a newer run of its workflow and branch exists',
  branch_moved: 'its branch has moved on to another commit',
  unverified: 'GitHub could not confirm every guard',
};
const OUTCOMES: Record<string, string> = {
  accepted: 'GitHub accepted, and the new attempt comes as an event',
  refused: 'GitHub refused',
  unknown: 'no answer is known',
};

/** `attempt` is the one that the address named. */
export function explainRun(
  facts: RunFacts,
  attempt: number | null,
  policy: RunPolicy,
  context: WhyContext,
): Explanation {
  const { id, url, name, repository, runAttempt, status } = facts.run;
  const details = (status === 'completed' ? finished : unfinished)(facts, policy, context);
  if (attempt !== null && attempt !== runAttempt)
    details.why.unshift(
      `You asked about attempt ${attempt}. We keep only the latest that we know of, which is ${runAttempt}.`,
    );
  const subject = titled(`Run ${id} in ${repository ?? 'an unknown repository'}`, name);
  return explained({ kind: 'run', id, url, subject }, details);
}

export function explainDeletedRun(
  id: string,
  gone: { attempt: number; at: Date },
  nowMs: number,
): Explanation {
  return explained(
    { kind: 'run', id, url: null, subject: `Run ${id}` },
    {
      state: 'deleted by cleanup after it succeeded',
      why: [
        `Attempt ${gone.attempt} succeeded, and cleanup deleted our row ${relative(gone.at, nowMs)}.`,
        'The run at GitHub is untouched. Only a new attempt brings our row back.',
      ],
    },
  );
}

function unfinished(
  { run, lookUp }: RunFacts,
  { quietFor }: RunPolicy,
  context: WhyContext,
): StateExplanation {
  const { nowMs } = context;
  if (run.status === null)
    return {
      state: 'of unknown status',
      why: ['Its row has no status, so it is not looked up. Its next event gives it one.'],
    };
  const why = [
    `Our row last changed ${relative(run.updatedAt, nowMs)}. A run that is quiet for ${describeDuration(quietFor)} is looked up.`,
  ];
  if (lookUp) why.push(`A look-up ${relative(lookUp.at, nowMs)} did not end it.`);
  const task = {
    worker: 'maintenance',
    does: 'asks GitHub about it, unless an event comes first',
    dueMs: Math.max(run.updatedAt.getTime() + quietFor, lookUp?.nextAt?.getTime() ?? 0),
    needsGitHub: true,
    obstacle: run.repository === null && NO_REPOSITORY,
  };
  return { state: run.status, why, next: [nextStepByLoop(task, context)] };
}

function finished(facts: RunFacts, policy: RunPolicy, context: WhyContext): StateExplanation {
  const { conclusion, runAttempt, updatedAt } = facts.run;
  const state = `completed (${conclusion ?? 'no conclusion'})`;
  const why = [
    conclusion === null
      ? 'It ended with no conclusion, which is how a run is recorded that GitHub has deleted.'
      : `GitHub says that attempt ${runAttempt} ended with "${conclusion}".`,
  ];
  if (conclusion === 'success')
    return {
      state,
      why: [...why, 'Runs that succeeded are not kept.'],
      next: [deletion(0, context)],
    };
  const { why: more = [], next = [] } =
    conclusion === 'cancelled' ? rerun(facts, policy, context) : {};
  const end = deletion(updatedAt.getTime() + policy.finishedRetention, context);
  return { state, why: [...why, ...more], next: [...next, end] };
}

/** `selectCancelledRuns`, in words. */
function rerun(
  { run, verdict, reruns }: RunFacts,
  policy: RunPolicy,
  context: WhyContext,
): Partial<StateExplanation> {
  const { nowMs } = context;
  const sent = reruns.find(({ attempt }) => attempt === run.runAttempt);
  if (sent) {
    const answer = `${OUTCOMES[sent.outcome] ?? sent.outcome}${sent.detail === null ? '' : `: ${sent.detail}`}`;
    return {
      why: [
        `It was re-requested ${relative(sent.at, nowMs)}, and ${sentence(answer)} That is not sent again.`,
      ],
    };
  }
  if (reruns.length >= policy.maxReruns)
    return {
      why: [
        `It has been re-requested ${counted(reruns.length, 'time')}, which is all that maxReruns allows.`,
      ],
    };
  if (nowMs - (run.githubCreatedAt ?? run.updatedAt).getTime() >= policy.maxRerunAge)
    return {
      why: [`It is over ${describeDuration(policy.maxRerunAge)} old, so it is not re-requested.`],
    };

  const said =
    verdict && `The rerun verdict is ${verdict.name}: ${VERDICTS[verdict.name] ?? 'see the log'}.`;
  const sendsNow = policy.rerunCancelled && verdict?.name === 'eligible';
  if (said && !verdict.recheckAt && !sendsNow) return { why: [`${said} It is not re-requested.`] };
  const off = 'Nothing is re-requested unless workers.maintenance.rerunCancelled is true.';
  const task = {
    worker: 'maintenance',
    does: policy.rerunCancelled
      ? 'checks the guards at GitHub, and re-requests it if all hold'
      : 'checks the guards at GitHub, and only records the verdict',
    dueMs: sendsNow ? 0 : verdict?.recheckAt?.getTime(),
    needsGitHub: true,
    obstacle: run.repository === null && NO_REPOSITORY,
  };
  return {
    why: [said ?? 'It has no rerun verdict yet.', ...(policy.rerunCancelled ? [] : [off])],
    next: [nextStepByLoop(task, context)],
  };
}
