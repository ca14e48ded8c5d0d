import { wakeBots } from '../queue/wake.js';
import { clientOf, type Access } from '../reads/read.js';
import type { Asking } from './kind.js';
import { KINDS } from './kinds.js';
import type { SubjectKey } from './subject.js';

/** Asks GitHub for a subject's state, stores it, and wakes every bot but `askedBy` if that is news. */
export async function refreshSubject(access: Access, { kind, id }: SubjectKey, askedBy?: string) {
  const wake: Asking['wake'] = (sql, given) =>
    wakeBots(sql, [{ ...given, isSweep: access.isSweep }]);
  return KINDS[kind].refresh(access, { ...(await clientOf(access)), id, askedBy, wake });
}
