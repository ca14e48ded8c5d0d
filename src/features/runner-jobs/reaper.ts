import { destinationsOf } from '../../core/feature.js';
import {
  createReconciler,
  type ReconcileResult,
  type ReconcileSettings,
} from '../../core/repairs/reconciler.js';
import { addJobs, findUnknownJobs } from '../../core/state/jobs/changes.js';
import type { JobChange } from '../../core/state/jobs/job.js';
import type { RunnerJobSnapshot } from '../../core/state/snapshots/runner-job.js';
import type { Page, PageRequest } from '../../platform/paging.js';
import type { Verdict } from '../../runtime/runs/run.js';
import { recordVerdicts } from '../../runtime/runs/verdicts.js';
import type { Services } from '../../runtime/services.js';
import type { StepContext } from '../../runtime/step.js';
import { failedLookUp, listRunJobs, lookUpJob, type DueJob, type LookUp } from './look-ups.js';
import { backstopMs } from './rules/clocks.js';
import { applyVerdict, describeFinding } from './rules/verdict.js';
import { repairJobs, selectDueJobs } from './store/due.js';

/** Jobs of one run, or a job by itself. */
type Group = [DueJob, ...DueJob[]];

const MAX_GROUPED_JOBS = 10_000;
/** Asks GitHub about the queued or the running jobs that are due, and repairs their rows. */
export function reapJobs(
  step: StepContext,
  { db, github, config }: Services,
  settings: ReconcileSettings,
  kind: 'queued' | 'running',
): Promise<ReconcileResult> {
  const policy = config.settings.jobs;
  const reconciler = createReconciler(step, github, settings);
  // Fixed for the run, so that a job whose next look-up falls inside it is not looked up twice.
  const due = { kind, policy, now: new Date(step.run.startedAt) };
  const taken = new Set<string>();

  /** A page of due jobs, each with the due jobs of its run, on whichever page those are. */
  async function selectGroups(page: PageRequest): Promise<Page<Group>> {
    const { items, nextCursor } = await selectDueJobs(db, due, page);
    const runIds = items.flatMap(({ id, run_id }) => (taken.has(id) ? [] : (run_id ?? [])));
    const siblings =
      runIds.length === 0
        ? []
        : (await selectDueJobs(db, { ...due, runIds }, { limit: MAX_GROUPED_JOBS })).items;
    const groups = new Map<string, Group>();
    for (const job of [...items, ...siblings]) {
      if (taken.has(job.id)) continue;
      taken.add(job.id);
      const key = job.run_id === null ? job.id : `${String(job.repository_id)}/${job.run_id}`;
      if (groups.get(key)?.push(job) === undefined) groups.set(key, [job]);
    }
    return { items: [...groups.values()], nextCursor };
  }

  async function applyLookUps(lookUps: [DueJob, LookUp][]) {
    const now = new Date();
    const decisions = lookUps.map(([job, lookUp]): Verdict & { change: JobChange } => {
      const subject = `job ${job.id}`;
      if (lookUp.kind !== 'deferred')
        return {
          subject,
          detail: describeFinding(lookUp),
          ...applyVerdict(job, lookUp, policy, now),
        };
      const patch = { next_check_at: new Date(now.getTime() + lookUp.waitMs) };
      return { subject, verdict: 'deferred', change: { job, patch, transitions: [] } };
    });
    await recordVerdicts(
      db,
      step.run,
      decisions.map(({ subject, verdict, detail }) => ({ subject, verdict, detail })),
    );
    const written = step.run.dryRun
      ? undefined
      : await repairJobs(
          db,
          decisions.map(({ change }) => change),
          destinationsOf(config),
        );
    reconciler.increment('candidates', decisions.length);
    reconciler.increment(
      'unverified',
      lookUps.filter(([, { kind }]) => kind === 'unverified').length,
    );
    for (const { verdict, change } of decisions)
      reconciler.increment(written?.has(change.job.id) === false ? 'overtaken' : verdict);
  }

  async function addUnknown(listed: RunnerJobSnapshot[]) {
    // GitHub has just listed these, so this run need not ask again.
    for (const { id } of listed) taken.add(id);
    if (!step.run.dryRun) {
      const added = await addJobs(
        db,
        listed.map((job) => [job]),
        'reaper',
      );
      reconciler.increment('added', added.size);
      return;
    }
    const unknown = await findUnknownJobs(
      db,
      listed.map(({ id }) => id),
    );
    await recordVerdicts(
      db,
      step.run,
      unknown.map((id) => ({ subject: `job ${id}`, verdict: 'added' })),
    );
    reconciler.increment('added', unknown.length);
  }

  /** Looks up a run's jobs in one listing, and returns those that need a look-up of their own. */
  async function lookUpByListing(runId: string, group: Group): Promise<DueJob[]> {
    const listing = await listRunJobs(reconciler, runId, group);
    const lookUpOf = (job: DueJob): LookUp | undefined => {
      if (listing.kind === 'answered') {
        const found = listing.value.get(job.id);
        return found && { kind: 'found', job: found };
      }
      // A long list may fail where one job would not. No job is ended on the list's word alone.
      const needsOwnLookUp =
        listing.kind === 'failed' &&
        (listing.status === 404 || Date.now() >= backstopMs(job, policy));
      return needsOwnLookUp ? undefined : failedLookUp(listing);
    };
    const lookUps = group.map((job) => [job, lookUpOf(job)] as const);
    await applyLookUps(lookUps.flatMap(([job, lookUp]) => (lookUp ? [[job, lookUp]] : [])));
    if (listing.kind === 'answered') await addUnknown([...listing.value.values()]);
    return lookUps.flatMap(([job, lookUp]) => (lookUp ? [] : [job]));
  }

  return reconciler.forEachRow(selectGroups, async (group) => {
    const runId = group[0].run_id;
    for (const job of group.length > 1 && runId !== null
      ? await lookUpByListing(runId, group)
      : group) {
      if (reconciler.hasTime()) await applyLookUps([[job, await lookUpJob(reconciler, job)]]);
    }
  });
}
