/** The most forwards of one subject that are loaded at a time. */
const MAX_LOAD = 200;

interface Subject<Forward> {
  key: string;
  /** Loaded and not yet posted, in order. */
  forwards: Forward[];
  /** Taken, and not yet recorded. */
  open: number;
  /** How many to load next. 0 if the table is known to have no more. */
  wanted: number;
  isNew: boolean;
}

export type SubjectQueue<Forward extends { key: string }> = ReturnType<
  typeof createSubjectQueue<Forward>
>;

/**
 * Decides which forward a sender posts next. Each key is a subject, or a forward that has none. It
 * hands out one forward of a key at a time, and asks for more of a key only when all that it handed
 * out are recorded, so that the table never gives the same forward twice.
 */
export function createSubjectQueue<Forward extends { key: string }>() {
  const subjects = new Map<string, Subject<Forward>>();
  const toLoad = new Set<Subject<Forward>>();
  /** The subjects whose next forward may go. The two lists take turns. */
  const ready = { new: [] as Subject<Forward>[], backlog: [] as Subject<Forward>[] };
  const listOf = ({ isNew }: Subject<Forward>) => (isNew ? ready.new : ready.backlog);
  let newGoesFirst = false;
  let loaded = 0;
  let newSubjects = 0;

  function settle(subject: Subject<Forward>): void {
    if (subject.forwards.length > 0 || subject.open > 0) return;
    if (subject.isNew) newSubjects--;
    subject.isNew = false;
    if (subject.wanted > 0) toLoad.add(subject);
    else subjects.delete(subject.key);
  }

  return {
    /** How many forwards it holds or is about to load. */
    size: () => loaded + toLoad.size,
    newSubjects: () => newSubjects,
    readySubjects: () => ready.new.length + ready.backlog.length,
    has: (key: string) => subjects.has(key),

    /** Notes that the table has a due forward of this key. A new one gets ahead of the backlog. */
    note(key: string, isNew = false): void {
      const known = subjects.get(key);
      if (known) {
        known.wanted++;
        return;
      }
      const subject = { key, forwards: [], open: 0, wanted: 1, isNew };
      if (isNew) newSubjects++;
      subjects.set(key, subject);
      toLoad.add(subject);
    },

    /** One more than is known to be due, so that a short answer shows that there is no more. */
    wanted: () =>
      [...toLoad].map(({ key, wanted }) => ({ key, limit: Math.min(wanted + 1, MAX_LOAD) })),

    /** `hasMore` says whether to ask again once these are recorded. */
    load(key: string, forwards: Forward[], hasMore: boolean): void {
      const subject = subjects.get(key);
      if (!subject) return;
      toLoad.delete(subject);
      Object.assign(subject, { forwards, wanted: hasMore ? 1 + 2 * forwards.length : 0 });
      loaded += forwards.length;
      if (forwards.length > 0) listOf(subject).push(subject);
      settle(subject);
    },

    take(): Forward | undefined {
      newGoesFirst = !newGoesFirst;
      const [first, second] = newGoesFirst
        ? [ready.new, ready.backlog]
        : [ready.backlog, ready.new];
      const subject = first.shift() ?? second.shift();
      if (!subject) return undefined;
      subject.open++;
      loaded--;
      return subject.forwards.shift();
    },

    /** After a post. If it holds its subject, the rest is let go and returned, and waits in the table. */
    finish({ key }: Forward, holdsSubject: boolean): Forward[] {
      const subject = subjects.get(key);
      if (!subject) return [];
      const dropped = holdsSubject ? subject.forwards.splice(0) : [];
      loaded -= dropped.length;
      // At the front: a busy subject cannot use more than one post at a time, so it must not also queue.
      if (subject.forwards.length > 0) listOf(subject).unshift(subject);
      return dropped;
    },

    recorded({ key }: Forward): void {
      const subject = subjects.get(key);
      if (!subject) return;
      subject.open--;
      settle(subject);
    },
  };
}
