import { z } from 'zod';
import { DAY } from '../../../platform/duration.js';
import {
  count,
  duration,
  loopFields,
  section,
  windowFields,
} from '../../../platform/settings/fields.js';

const MODEL_RULE = 'must be a name as `ollama list` shows it, such as llama3.2 or qwen3:4b';

export const explainerSettings = section({
  ...loopFields('2s'),
  ...windowFields('5m'),
  model: z
    .string(MODEL_RULE)
    .regex(/^\w[\w.:/@-]*$/, MODEL_RULE)
    .default('llama3.2')
    .describe('The Ollama model that classifies issues.'),
  timeout: duration('10m', { maxMs: DAY }).describe(
    "How long one answer may take. It may run past the window's end.",
  ),
  maxInputBytes: count(6000, { min: 256, max: 262_144 }).describe(
    "How much of an issue's title and body the model reads. The context size follows it.",
  ),
  maxAttempts: count(5, { max: 100 }).describe('Invalid answers before a job is set aside.'),
  retryDelay: duration('5s', { minMs: 0 }).describe('The wait after an invalid answer.'),
  maxBreakdowns: count(5, { max: 100 }).describe(
    'How often Ollama may fail on one issue, while it explains others, before that is set aside.',
  ),
});

export type ExplainerSettings = z.infer<typeof explainerSettings>;
