import { readTable } from '../../../platform/process-table.js';

/**
 * Follows what the leader of a session has started. Its process group would miss a child of `timeout`, which
 * makes a group of its own. So it is the whole session, and each session that one of those has begun and still
 * is the parent of. A daemon has left both its session and its parent.
 */
export function followStarted(leader: number) {
  const sessions = new Set([leader]);

  function find() {
    const table = readTable();
    for (let known = 0; known < sessions.size;) {
      known = sessions.size;
      const pids = new Set(
        table.filter(({ sessionId }) => sessions.has(sessionId)).map(({ pid }) => pid),
      );
      for (const { parentPid, sessionId } of table)
        if (pids.has(parentPid)) sessions.add(sessionId);
    }
    return table.filter(({ sessionId }) => sessions.has(sessionId));
  }

  return {
    /** Whether any but the leader runs. */
    remain: () => find().some(({ pid }) => pid !== leader),
    /** By group, which also reaches a child that is being forked. The leader's goes last, since the caller may be in it. */
    signal(signal: NodeJS.Signals): void {
      const others = new Set(find().flatMap(({ groupId }) => (groupId === leader ? [] : groupId)));
      for (const groupId of [...others, leader])
        try {
          process.kill(-groupId, signal);
        } catch {
          // The group has ended.
        }
    },
  };
}
