import { id, list, object, text, type Fields } from '../../../core/state/snapshots/fields.js';
import type { ParsedDelivery } from '../../../core/state/snapshots/read-delivery.js';
import { sentence } from '../../../core/why/explanation.js';
import { MINUTE } from '../../../platform/duration.js';
import { describeError } from '../../../platform/errors.js';
import { isRefusal } from '../../../platform/github/errors.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { decodeText } from '../../../platform/settings/text-file.js';
import { readCached, type Fetching, type Source } from './cache.js';
import { parseConfig } from './config-file.js';
import { clientOf, requirePermission, SubjectProblem, type Read } from './read.js';
import type { Invalidation } from './store.js';

const MAX_BYTES = 256 * 1024;
/** How soon a file that could not be read is asked for again. */
const UNREADABLE_MS = 2 * MINUTE;

/** Null if there is none. */
type Found = { file: string; text: string } | { file: string; problem: string } | null;

type Content = Awaited<ReturnType<Fetching['rest']['repos']['getContent']>>['data'];

function toFound(file: string, path: string, content: Content): Found {
  if (Array.isArray(content) || content.type !== 'file')
    return { file, problem: 'it is not a file' };
  // GitHub follows a symlink, which could lead to what the bot may not read.
  if (((content.path as string | undefined) ?? path) !== path)
    return { file, problem: 'it is a symlink. Put the file itself there' };
  if (content.size > MAX_BYTES) return { file, problem: `it is over ${MAX_BYTES / 1024} KiB` };
  try {
    return { file, text: decodeText(Buffer.from(content.content, 'base64'), file) };
  } catch {
    return { file, problem: 'it is not UTF-8. Save it as that' };
  }
}

const unlessNotFound = (error: unknown) => {
  if (isRefusal(error, 404)) return undefined;
  throw error;
};

/** A 404 also comes where there is no access. */
async function canReadContents(fetching: Fetching, repo: string): Promise<boolean> {
  const at = { ...fetching.at, repo };
  const root = await fetching
    .conditional(
      `root of ${repo}`,
      (headers) => fetching.rest.repos.getContent({ ...at, path: '', headers }),
      () => true,
    )
    .catch(unlessNotFound);
  if (root || !fetching.isApp) return root ?? false;
  // A repository with no commit has no root.
  const { apps } = (await clientOf(fetching, { kind: 'app' })).rest;
  const installation = await apps.getRepoInstallation(at).catch(unlessNotFound);
  return 'contents' in object(installation?.data.permissions);
}

async function findConfig(fetching: Fetching, name: string): Promise<Found> {
  const { db, rest, at, conditional } = fetching;
  const path = `.github/${name}`;
  const fileIn = (repo: string) => `${path} in ${at.owner}/${repo}`;
  for (const repo of new Set([at.repo, '.github'])) {
    const unreadable = (why: string) => ({
      file: fileIn(repo),
      problem: `it cannot be read, since ${why}. Give the App or the token read access to that repository's contents`,
    });
    try {
      const found = await conditional(
        repo,
        (headers) => rest.repos.getContent({ ...at, repo, path, headers }),
        (content) => toFound(fileIn(repo), path, content),
      ).catch(unlessNotFound);
      if (found) return found;
      // An owner's repository that no event has named cannot be told from one that does not exist.
      const exists = repo === at.repo || (await hasRepository(db, `${at.owner}/${repo}`));
      if (exists && !(await canReadContents(fetching, repo)))
        return unreadable("GitHub answers 404 for all of the repository's files");
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return unreadable(describeError(error));
    }
  }
  return null;
}

async function hasRepository(sql: Sql, fullName: string): Promise<boolean> {
  const rows = await sql.query(
    'SELECT FROM github_repositories WHERE lower(full_name) = lower($1) AND NOT deleted',
    [fullName],
  );
  return rows.length > 0;
}

export const configSource: Source<[name: string], Found> = {
  name: 'config',
  wakesReaders: true,
  async fetch(fetching, [name]) {
    const value = await findConfig(fetching, name);
    const { configKeptFor } = fetching.config.settings.bots;
    const keptMs =
      value && 'problem' in value ? Math.min(UNREADABLE_MS, configKeptFor) : configKeptFor;
    return { value, keptMs, rechecks: true };
  },
};

/** A push's event lists at least this many commits. With more, it may leave some out. */
const COMMITS_LISTED = 20;

function mayTouchConfig({ forced, commits }: Fields): boolean {
  const listed = list(commits).map(object);
  if (forced === true || listed.length === 0 || listed.length >= COMMITS_LISTED) return true;
  const paths = listed.flatMap(({ added, modified, removed }) =>
    [added, modified, removed].flatMap(list),
  );
  return paths.some((path) => text(path)?.startsWith('.github'));
}

export function configInvalidations({ event, payload }: ParsedDelivery): Invalidation[] {
  const repository = object(payload.repository);
  const isPush =
    event === 'push' &&
    payload.ref === `refs/heads/${String(text(repository.default_branch))}` &&
    mayTouchConfig(payload);
  if (!isPush && event !== 'repository') return [];
  const where =
    repository.name === '.github'
      ? { ownerId: id(object(repository.owner).id) }
      : { repositoryId: id(repository.id) };
  return [{ key: ['config'], ...where, rechecks: true }];
}

export const config: Read<'config'> = async (context, { name, mistake }) => {
  if (name.includes('/'))
    requirePermission(context.bot, 'contents', 'A file in a folder under .github/');
  const found = await readCached(context, configSource, [name]);
  if (found === null) return undefined;
  const { configKeptFor } = context.config.settings.bots;
  if ('problem' in found)
    throw new SubjectProblem(`${found.file}: ${found.problem}.`, configKeptFor);
  const parsed = parseConfig(found.text, mistake);
  if ('problem' in parsed)
    throw new SubjectProblem(sentence(`${found.file}, ${parsed.problem}`), configKeptFor);
  return parsed.value;
};
