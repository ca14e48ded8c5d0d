import type { IssueWithBody } from '../../../contracts/issues.js';
import type { Explanation } from '../../../contracts/why.js';
import { explained, titled, type StateExplanation } from '../../../core/why/explanation.js';
import {
  externalStep,
  nextStepByLoop,
  relative,
  type WhyContext,
} from '../../../core/why/timing.js';

/** `polledAs` is the name in `repositories` under which its repository is polled. */
export function explainIssue(
  issue: IssueWithBody,
  polledAs: string | null,
  context: WhyContext,
): Explanation {
  const { id, url, repository, number, title } = issue;
  const subject = titled(`Issue ${repository ?? ''}#${String(number)}`, title);
  return explained({ kind: 'issue', id, url, subject }, explainState(issue, polledAs, context));
}

function explainState(
  issue: IssueWithBody,
  polledAs: string | null,
  context: WhyContext,
): StateExplanation {
  const { removed, state, stateReason, classification, explainerJob } = issue;
  const why = [`Our row last changed ${relative(issue.updatedAt, context.nowMs)}.`];
  if (removed !== null) {
    why.push(
      `It was ${removed} at GitHub. The row stays, so that a late event cannot bring it back.`,
    );
    return { state: removed, why };
  }
  if (classification) {
    const { model, kind, priority } = classification;
    why.push(`Model-labelled by ${model}: ${kind}, priority ${priority}.`);
  }
  const setAside = explainerJob === 'set_aside';
  if (setAside) why.push('The explainer has set it aside, since the model kept failing on it.');
  const classify = { worker: 'issue-explainer', does: 'classifies it, after those ahead of it' };
  const poll = { worker: 'issue-poller', does: 'asks GitHub for changes', needsGitHub: true };
  return {
    state: stateReason === null ? state : `${state} (${stateReason})`,
    why,
    next: [
      ...(explainerJob === 'waiting' && state === 'open'
        ? [nextStepByLoop(classify, context)]
        : []),
      polledAs === null
        ? externalStep('Our row is updated.', 'With its next event. Its repository is not polled.')
        : nextStepByLoop({ ...poll, repository: polledAs }, context),
    ],
    commands: setAside
      ? [{ command: `hookwarden issues retry ${issue.id}`, does: 'has the model try again' }]
      : [],
  };
}
