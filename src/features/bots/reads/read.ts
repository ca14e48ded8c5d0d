import type { ReadInput, ReadName, ReadOutput } from '../../../contracts/reads.js';
import type { Scope } from '../../../platform/github/identities.js';
import { repositoryParameters } from '../../../platform/github/parameters.js';
import { Problem } from '../../../platform/http/problem.js';
import type { Database } from '../../../platform/postgres/database.js';
import type { Bot } from '../registry/rules/bot.js';
import { grantFix } from '../registry/rules/words.js';
import type { Asking, StateParts } from '../subjects/kind.js';
import { repositoryScope, type Subject } from '../subjects/subject.js';

export type Repository = Pick<Subject, 'repositoryId' | 'repository' | 'installationId'>;

/** What it takes to ask GitHub about one repository. */
export interface Access extends StateParts {
  repository: Repository;
  /** A sweep leaves a share of the quota, and is put off where it would have to wait. */
  isSweep: boolean;
}

export interface ReadContext extends Access {
  subject: Subject;
  bot: Pick<Bot, 'name' | 'permissions'>;
  /** Before a merge, GitHub is asked whatever is cached. */
  isForced: boolean;
}

/** One of a handler's reads. `reads.ts` lists them. */
export type Read<Name extends ReadName> = (
  context: ReadContext,
  input: ReadInput<Name>,
) => Promise<ReadOutput<Name>>;

/** What keeps a subject from being handled, and is no fault of the bot's. */
export class SubjectProblem extends Error {
  readonly retryMs: number;

  constructor(message: string, retryMs: number) {
    super(message);
    this.retryMs = retryMs;
  }
}

export async function clientOf(
  { github, repository, isSweep }: Access,
  scope: Scope = repositoryScope(repository),
): Promise<Pick<Asking, 'rest' | 'at'> & { isApp: boolean }> {
  const client = await github();
  if (!client)
    throw new Problem(
      422,
      'That needs GitHub credentials. Give the server GITHUB_APP_ID and its key, or GITHUB_TOKEN.',
    );
  const { rest } = client.as(scope, {
    priority: isSweep ? 'repair' : 'essential',
    waits: !isSweep,
  });
  return { rest, at: repositoryParameters(repository.repository), isApp: client.kind === 'app' };
}

export function requirePermission(
  { name, permissions }: ReadContext['bot'],
  permission: string,
  what: string,
): void {
  if (permission in permissions) return;
  throw new Problem(
    403,
    `${what} needs the permission ${permission}:read. ${grantFix({ name, permissions }, permission, 'read')}`,
  );
}

const running = new WeakMap<Database, Map<string, Promise<unknown>>>();

/** Callers in this process who ask for the same thing at once share one answer. */
export function shared<Value>(
  db: Database,
  key: unknown[],
  work: () => Promise<Value>,
): Promise<Value> {
  const all = running.get(db) ?? new Map<string, Promise<unknown>>();
  const name = JSON.stringify(key);
  const answer = all.get(name) ?? work().finally(() => all.delete(name));
  running.set(db, all.set(name, answer));
  return answer as Promise<Value>;
}
