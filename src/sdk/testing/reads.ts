import {
  judgeRequired,
  type ChangedFile,
  type Comment,
  type Mergeability,
  type Permission,
  type PullRequestCommit,
  type ReadInput,
  type ReadName,
  type ReadOutput,
} from '../../contracts/reads.js';
import type { PullRequestState } from '../../contracts/subjects.js';
import type { Reader } from '../bot-reads.js';

/** What the reads give. Whatever is left out is empty, or unknown. */
export interface DescribedReads {
  /** A string is the path of a modified file. */
  files?: (string | Partial<ChangedFile>)[];
  /** A string is a message. */
  commits?: (string | Partial<PullRequestCommit>)[];
  comments?: Partial<Comment>[];
  /** What each file holds, by its name under `.github/`. */
  config?: Record<string, unknown>;
  /** By login. Anyone else has `read`. */
  permissions?: Record<string, Permission>;
  /** Each team's members, by its slug. */
  teams?: Record<string, string[]>;
  /** A required check that is a string is judged by `checks`. */
  mergeability?: Partial<Omit<Mergeability, 'requiredChecks'>> & {
    requiredChecks?: (string | NonNullable<Mergeability['requiredChecks']>[number])[] | null;
  };
}

export function describedReader(
  described: DescribedReads,
  checks: PullRequestState['checks'],
): Reader {
  const {
    files = [],
    commits = [],
    comments = [],
    config = {},
    permissions = {},
    teams = {},
    mergeability = {},
  } = described;
  const now = new Date();
  const reads: { [Name in ReadName]: (input: ReadInput<Name>) => ReadOutput<Name> } = {
    files: () =>
      files.map((file) => ({
        ...{
          path: 'README.md',
          status: 'modified',
          additions: 1,
          deletions: 0,
          previousPath: null,
        },
        ...(typeof file === 'string' ? { path: file } : file),
      })),
    commits: () =>
      commits.map((commit, index) => ({
        sha: String(index + 1).padEnd(40, 'c'),
        message: 'A change',
        author: { name: 'Mona', email: 'mona@example.com', login: 'mona' },
        parents: [String(index).padEnd(40, 'c')],
        ...(typeof commit === 'string' ? { message: commit } : commit),
      })),
    comments: () =>
      comments.map((comment, index) => ({
        ...{
          id: String(index + 1),
          author: 'mona',
          body: '',
          url: null,
          createdAt: now,
          updatedAt: now,
        },
        ...comment,
      })),
    config: ({ name }) => config[name],
    permission: ({ login }) => permissions[login] ?? 'read',
    isMember: ({ team, login }) => teams[team]?.includes(login) ?? false,
    mergeability: () => ({
      ...{
        hasConflicts: null,
        isBehind: null,
        mustBeUpToDate: null,
        requiredApprovals: null,
        unknown: [],
      },
      ...mergeability,
      requiredChecks:
        mergeability.requiredChecks?.map((it) =>
          typeof it === 'string' ? judgeRequired({ name: it, appId: null }, checks) : it,
        ) ?? null,
    }),
  };
  return (name, input) => Promise.resolve(reads[name](input));
}
