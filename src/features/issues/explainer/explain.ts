import { MINUTE } from '../../../platform/duration.js';
import { describeError } from '../../../platform/errors.js';
import type { Database } from '../../../platform/postgres/database.js';
import type { StepContext } from '../../../runtime/step.js';
import {
  finishJob,
  leaseNextJob,
  recordBreakdown,
  recordInvalidAnswer,
  releaseJobs,
} from '../store/jobs.js';
import { askOllama, BreakdownError, type Answer } from './ollama.js';
import { questionFor, readAnswer } from './question.js';
import type { ExplainerSettings } from './settings.js';

export interface Explainer {
  db: Database;
  url: string;
  settings: ExplainerSettings;
  /** Called as it happens, since a breakdown both sets a job aside and throws. */
  count: (what: 'explained' | 'invalid' | 'setAside') => void;
}

/** For storing the answer to a call that took all its time. */
const LEASE_MARGIN_MS = MINUTE;

/** Asks the model about the job that is next in line. Returns false if none is due. */
export async function explainNext(
  { run, log: runLog, signal }: StepContext,
  { db, url, settings, count }: Explainer,
): Promise<boolean> {
  const job = await leaseNextJob(db, run.runId, settings.timeout + LEASE_MARGIN_MS);
  if (job === 'none') return false;
  if (job === 'obsolete') return true;

  const { model } = settings;
  const log = runLog.child({
    issue_id: job.issueId,
    repository: job.repository,
    number: job.number,
  });
  const setAside = (reason: string) => {
    count('setAside');
    log.warn({ reason }, 'an issue is set aside until `hookwarden issues retry`');
  };

  const { inputCut, ...question } = questionFor(job, settings);
  let answer: Answer;
  try {
    answer = await askOllama(url, question, settings.timeout, signal);
  } catch (error) {
    if (error instanceof BreakdownError) {
      const reason = describeError(error);
      if (await recordBreakdown(db, job, reason, settings)) setAside(reason);
    }
    await releaseJobs(db, run.runId);
    if (signal.aborted) return false;
    throw error;
  }

  const parsed = readAnswer(answer);
  if ('problem' in parsed) {
    count('invalid');
    log.warn(
      { reason: parsed.problem, attempt: job.attempts + 1 },
      "the model's answer is invalid",
    );
    if (await recordInvalidAnswer(db, job, parsed.problem, settings)) setAside(parsed.problem);
  } else if (await finishJob(db, job, { ...parsed, model, inputCut })) {
    count('explained');
    log.info({ ...parsed, model, source: 'model-labelled' }, 'an issue is explained');
  }
  await releaseJobs(db, run.runId);
  return true;
}
