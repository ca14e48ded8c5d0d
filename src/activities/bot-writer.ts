import { botWriterSettings } from '../features/bots/settings.js';
import { writeWishes } from '../features/bots/writes/writer.js';
import {
  consumingWindow,
  defineWorker,
  WINDOW_OVERRUN_MS,
  type StepsOf,
} from '../runtime/define-worker.js';
import type { StepContext } from '../runtime/step.js';
import type { Window } from '../runtime/windows/window.js';

/** Makes each subject at GitHub what the named bots want of it. */
export const botWriterWorker = defineWorker({
  name: 'bot-writer',
  summary: "sends the named bots' wishes to GitHub",
  settings: botWriterSettings,
  hasWork: (_own, { env }) => env.GITHUB_APP_ID !== undefined,
  // A merge first makes a dozen requests.
  worstCycleMs: ({ window }, { settings }) =>
    window + 12 * settings.github.timeout + WINDOW_OVERRUN_MS,
  window: consumingWindow,
  createSteps: (services, settings) => ({
    writeWishes: (step: StepContext, window: Window) =>
      writeWishes(step, services, settings, window),
  }),
});

export type BotWriterSteps = StepsOf<typeof botWriterWorker>;
