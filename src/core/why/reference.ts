import { UsageError } from '../../platform/errors.js';
import { NAME_PATTERN } from '../deliveries/rules/delivery.js';

/** What `why` is asked about. `host` is null unless it was given as a URL. */
export type Reference = { host: string | null } & (
  | { kind: 'numbered'; repository: string; number: number }
  | { kind: 'run'; repository: string; id: string; attempt: number | null }
  | { kind: 'job'; repository: string; id: string; runId: string | null }
  | { kind: 'repository'; repository: string }
  | { kind: 'merge_group'; repository: string; sha: string }
  | { kind: 'delivery'; id: string }
);

export const REFERENCE_FORMS =
  'owner/repo#123, owner/repo, owner/repo@sha for a merge group, the URL of a pull request, an issue, a run or a job, or a delivery GUID';

const REPOSITORY = String.raw`(?<repository>[\w-]+/[\w.-]+)`;
const SHORT = new RegExp(String.raw`^${REPOSITORY} ?#(?<number>\d+)$`);
/** With a commit, it is a merge group. */
const WHOLE = new RegExp(String.raw`^${REPOSITORY}(?:@(?<sha>[\da-f]{7,64})|/)?$`);
const ADDRESS = /^(?:https?:\/\/(?:[^/@]*@)?|(?=[^/]*\.))(?:www\.|api\.)?([^/?#]+)\/+([^?#]*)/;
/** The first that matches counts. A check run of Actions has the id of its job. */
const PATHS = [
  String.raw`(?:pulls?|issues)/(?<number>\d+)(?:\.diff|\.patch)?`,
  String.raw`actions/runs/(?<run>\d+)(?:/attempts/\d+)?/jobs?/(?<job>\d+)`,
  String.raw`actions/runs/(?<run>\d+)(?:/attempts/(?<attempt>\d+))?`,
  String.raw`(?:actions/jobs|runs)/(?<job>\d+)`,
].map((path) => new RegExp(`^(?:(?:api/v3/)?repos/)?${REPOSITORY}/${path}(?:/|$)`));

const MAX_NUMBER = 2n ** 31n - 1n;
const MAX_ID = 2n ** 63n - 1n;

/** Reads what a person typed or pasted. */
export function parseReference(typed: string): Reference {
  // Chat programs and sentences leave their marks around an address.
  const text = typed
    .trim()
    .replace(/^(\[[^\]]*\](?=\())?[<(["']{1,2}|[>)\]"'.,]{1,3}$/g, '')
    .toLowerCase();
  const [, host = null, path = text] = ADDRESS.exec(text) ?? [];
  const parts = (SHORT.exec(text) ?? PATHS.map((form) => form.exec(path)).find(Boolean))?.groups;
  const { repository = '', number, run, job, attempt } = parts ?? {};
  const where = { host: SHORT.test(text) ? null : host, repository };
  if (number !== undefined)
    return { kind: 'numbered', ...where, number: Number(within(number, MAX_NUMBER)) };
  const runId = run === undefined ? null : within(run, MAX_ID);
  if (job !== undefined) return { kind: 'job', ...where, id: within(job, MAX_ID), runId };
  if (runId !== null)
    return { kind: 'run', ...where, id: runId, attempt: attempt ? Number(attempt) : null };
  const { repository: whole, sha } = WHOLE.exec(path)?.groups ?? {};
  if (whole !== undefined)
    return {
      host,
      repository: whole,
      ...(sha === undefined ? { kind: 'repository' } : { kind: 'merge_group', sha }),
    };
  const id = typed.trim();
  if (NAME_PATTERN.test(id) && !/[/#]/.test(id)) return { kind: 'delivery', host: null, id };
  throw new UsageError(`${JSON.stringify(id.slice(0, 200))} is none of these: ${REFERENCE_FORMS}.`);
}

function within(digits: string, max: bigint): string {
  if (BigInt(digits) <= max) return BigInt(digits).toString();
  throw new UsageError(`${digits} is larger than any number of GitHub's. Copy it again.`);
}

export function hostOf(url: string | null): string | null {
  return ADDRESS.exec(url?.toLowerCase() ?? '')?.[1] ?? null;
}
