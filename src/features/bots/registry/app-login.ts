import { object, text } from '../../../core/state/snapshots/fields.js';
import type { GitHub } from '../../../platform/github/client.js';
import type { Sql } from '../../../platform/postgres/database.js';
import { setAppLogin } from './store/bots.js';

const known = new WeakMap<GitHub, string>();

/** Most events do not name the App that caused them, so ours are known by their sender. */
export async function learnAppLogin(
  sql: Sql,
  github: GitHub,
  signal?: AbortSignal,
): Promise<string> {
  const { apps } = github.as({ kind: 'app' }, { priority: 'essential', signal }).rest;
  const login =
    known.get(github) ?? `${String(text(object((await apps.getAuthenticated()).data).slug))}[bot]`;
  known.set(github, login);
  await setAppLogin(sql, login);
  return login;
}
