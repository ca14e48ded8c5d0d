export interface LoggedRequest {
  method: string;
  /** Without the prefix and the query. */
  path: string;
  query: Record<string, string>;
  body?: unknown;
  /** Whose rate limit it counts against, or `unknown` for bad credentials. */
  caller: string;
  /** Null while there is no answer, and for good if a fault kept it back. */
  status: number | null;
}

export type Effect =
  /** Answers this, and does nothing else. */
  | { status: number; message?: string; headers?: Record<string, string> }
  /**
   * `hang` never answers and does nothing. After the request took effect, `cut` sends half of the
   * body and `drop` sends nothing.
   */
  | { connection: 'hang' | 'cut' | 'drop' }
  /** Runs once the answer is settled and before it leaves, so what it changes is not in it. */
  | { during: (request: LoggedRequest) => unknown };

export type Fault = Effect & {
  method?: string;
  /** A string must equal the whole path. Without one, every request matches. */
  path?: string | RegExp;
  /** Lets this many matching requests through first. */
  after?: number;
  /** Without it, the fault stays until it is cleared. */
  times?: number;
};

export function createFaults() {
  const active = new Set<{ fault: Fault; seen: number }>();

  function matches({ method, path }: Fault, request: LoggedRequest): boolean {
    if (method !== undefined && method !== request.method) return false;
    return typeof path === 'string' ? path === request.path : (path?.test(request.path) ?? true);
  }

  return {
    /** Returns a function that removes the fault. */
    add: (fault: Fault): (() => void) => {
      const entry = { fault, seen: 0 };
      active.add(entry);
      return () => void active.delete(entry);
    },
    clear: () => active.clear(),

    /** The oldest fault that is due for this request. */
    take(request: LoggedRequest): Effect | undefined {
      for (const entry of active) {
        const { after = 0, times = Infinity } = entry.fault;
        if (!matches(entry.fault, request) || ++entry.seen <= after) continue;
        if (entry.seen >= after + times) active.delete(entry);
        return entry.fault;
      }
      return undefined;
    },
  };
}
