import { explainIssues } from '../features/issues/explainer/consume.js';
import { explainerSettings } from '../features/issues/explainer/settings.js';
import { countUnexplained } from '../features/issues/store/jobs.js';
import {
  consumingWindow,
  defineWorker,
  WINDOW_OVERRUN_MS,
  type StepsOf,
} from '../runtime/define-worker.js';
import type { Window } from '../runtime/windows/window.js';

/**
 * Has a local model classify each version of an open issue's text. An issue can talk the model into
 * a wrong label, so nothing acts on one: it is stored, logged and shown.
 */
export const issueExplainerWorker = defineWorker({
  name: 'issue-explainer',
  summary: 'classifies open issues with a local model',
  settings: explainerSettings,
  hasWork: (_settings, { env }) => env.OLLAMA_URL !== undefined,
  backlog: countUnexplained,
  worstCycleMs: ({ window, timeout }) => window + timeout + WINDOW_OVERRUN_MS,
  window: consumingWindow,
  createSteps: (services, settings) => ({
    explainIssues: (step, window: Window) => explainIssues(step, services, settings, window),
  }),
});

export type IssueExplainerSteps = StepsOf<typeof issueExplainerWorker>;
