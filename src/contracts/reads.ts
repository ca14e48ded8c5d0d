import { z } from 'zod';
import { always, field, oneOfGitHubs } from './fields.js';
import type { PullRequestState } from './subjects.js';

// What a handler can have the server read from GitHub.

const { text } = field;

export const PERMISSIONS = ['none', 'read', 'triage', 'write', 'maintain', 'admin'] as const;
export type Permission = (typeof PERMISSIONS)[number];

const file = z.object({
  path: z.string(),
  status: oneOfGitHubs('added', 'removed', 'modified', 'renamed', 'copied', 'changed', 'unchanged'),
  additions: z.int(),
  deletions: z.int(),
  previousPath: text,
});

const commit = z.object({
  sha: z.string(),
  message: z.string(),
  author: z.object({
    name: text,
    email: text,
    login: text.describe('Null if no account has the address'),
  }),
  parents: z.array(z.string()).describe('A merge commit has more than one'),
});

const comment = z.object({
  id: z.string(),
  author: text,
  body: always(text),
  url: text,
  createdAt: always(field.time),
  updatedAt: always(field.time),
});

const requiredCheck = z.object({
  name: z.string(),
  appId: text.describe('The App that must report it. Null is any'),
  passed: z.boolean().describe('The head has such a check, and all that it has have passed'),
  skipped: z.boolean().describe('One of them was skipped, as when a job that it needs has failed'),
});

const mergeability = z.object({
  hasConflicts: z.boolean().nullable(),
  isBehind: z.boolean().nullable().describe('The base has commits that the head lacks'),
  mustBeUpToDate: z.boolean().nullable(),
  requiredChecks: z.array(requiredCheck).nullable(),
  requiredApprovals: z.int().nullable(),
  unknown: z.array(z.string()).describe('Why the fields that are null are not known'),
});

const login = z.string().regex(/^[\w-]{1,100}(\[bot])?$/, 'must be a login');

const configName = z
  .string()
  .max(200)
  .refine(
    (name) =>
      name.split('/').every((part) => /^[^\\%?#\p{Cc}]+$/u.test(part) && !/^\.\.?$/.test(part)),
    'must be a path under .github/, such as areas.yml',
  );

const read = <Shape extends z.ZodRawShape, Output extends z.ZodType>(
  summary: string,
  input: Shape,
  output: Output,
) => ({ summary, input: z.object(input), output });

export const READS = {
  files: read("List the pull request's files", {}, z.array(file)),
  commits: read("List the pull request's commits, oldest first", {}, z.array(commit)),
  comments: read("List the subject's comments, oldest first", {}, z.array(comment)),
  config: read(
    'Read a YAML or JSON file under .github/ on the default branch. With a `mistake` that the bot found in it, answer 422 with its line',
    {
      name: configName,
      mistake: z
        .object({ path: z.array(z.union([z.string(), z.number()])), message: z.string() })
        .optional(),
    },
    z.unknown().optional(),
  ),
  permission: read("Get a user's permission in the repository", { login }, z.enum(PERMISSIONS)),
  isMember: read(
    "Tell whether a user is in a team of the repository's owner",
    { team: z.string().regex(/^(@?[\w-]+\/)?\w[\w.-]{0,99}$/, "must be a team's slug"), login },
    z.boolean(),
  ),
  mergeability: read('Get what stands between the pull request and its merge', {}, mergeability),
};

export type ReadName = keyof typeof READS;
export type ReadInput<Name extends ReadName> = z.output<(typeof READS)[Name]['input']>;
export type ReadOutput<Name extends ReadName> = z.output<(typeof READS)[Name]['output']>;

export type ChangedFile = z.infer<typeof file>;
export type PullRequestCommit = z.infer<typeof commit>;
export type Comment = z.infer<typeof comment>;
export type Mergeability = z.infer<typeof mergeability>;

/** The last part of its route. */
export const readAction = (name: ReadName) =>
  name.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`);

/** A status names no App, so it meets only a requirement that any App may meet. */
export function judgeRequired(
  { name, appId }: { name: string; appId: string | null },
  checks: PullRequestState['checks'],
): z.infer<typeof requiredCheck> {
  const matching = checks.filter(
    (it) => it.name === name && (appId === null || it.appId === appId),
  );
  return {
    name,
    appId,
    passed: matching.length > 0 && matching.every(({ passed }) => passed),
    skipped: matching.some(({ conclusion }) => conclusion === 'skipped'),
  };
}
