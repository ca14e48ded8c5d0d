import { createHash } from 'node:crypto';
import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '../../../platform/errors.js';
import type { Variables } from './programs.js';

// RabbitMQ passes paths through shells and glob patterns unescaped. A space in its own path breaks
// its scripts, and a quote in its data's path hangs its start.
const PLAIN_PATH = /^\/[\w./@+-]*$/;

/** This user's directory for what all their stacks share. It may not exist yet. */
export function cacheDirectory(environment: Variables): string {
  const { XDG_CACHE_HOME, HOME } = environment;
  const uid = process.getuid?.() ?? 0;
  const usual = uid === 0 ? '/var/cache' : HOME && join(HOME, '.cache');
  const base = [XDG_CACHE_HOME, usual].find(
    (path) =>
      path &&
      PLAIN_PATH.test(path) &&
      canCreateIn(join(path, 'hookwarden')) &&
      // For root, PostgreSQL runs as another user, who must be able to reach its programs.
      (uid !== 0 || isOpenToOthers(path)),
  );
  return base ? join(base, 'hookwarden') : `/var/tmp/hookwarden-${uid}`;
}

/** Makes the cache if need be, and checks that nobody else made it first. */
export function openCache(environment: Variables): string {
  const cache = cacheDirectory(environment);
  // Whatever the umask, PostgreSQL's user must be able to reach a directory that we make here.
  if (mkdirSync(cache, { recursive: true }) !== undefined) chmodSync(cache, 0o755);
  if (lstatSync(cache).uid === process.getuid?.()) return cache;
  throw new UsageError(
    `${cache} belongs to another user, so nothing in it is trusted. ` +
      'Remove it, or set XDG_CACHE_HOME to a directory of your own.',
  );
}

/** A path to the directory with no special character in it: its own, or a link in the cache. */
export function plainPath(directory: string, environment: Variables): string {
  if (PLAIN_PATH.test(directory)) return directory;
  const links = join(openCache(environment), 'links');
  mkdirSync(links, { recursive: true, mode: 0o700 });
  for (const old of readdirSync(links).map((name) => join(links, name))) {
    if (!existsSync(old)) rmSync(old, { force: true });
  }
  const link = join(links, createHash('sha256').update(directory).digest('hex').slice(0, 16));
  if (!existsSync(link)) symlinkSync(directory, link);
  return link;
}

function isOpenToOthers(path: string): boolean {
  const open = !existsSync(path) || (statSync(path).mode & constants.S_IXOTH) !== 0;
  return open && (path === '/' || isOpenToOthers(dirname(path)));
}

function canCreateIn(path: string): boolean {
  if (!existsSync(path)) return canCreateIn(dirname(path));
  try {
    accessSync(path, constants.W_OK | constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
