import type { IssueExplainerSteps } from '../activities/issue-explainer.js';
import { queueConsumed } from '../runtime/windows/window.js';
import { loop } from './loop.js';

export const issueExplainer = loop<IssueExplainerSteps>(
  'issue-explainer',
  async ({ steps, window, plan, fail }) => {
    const outcome = await window(steps.explainIssues);
    if (outcome === null) return { event: 'run_skipped', skip_reason: 'OLLAMA_URL is not set' };
    fail(outcome.failure);
    return {
      ...queueConsumed(outcome, plan.windowMs),
      explained: outcome.explained,
      invalid_answers: outcome.invalid,
      set_aside: outcome.setAside,
    };
  },
);
