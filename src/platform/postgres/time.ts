// Times in SQL, by the server's clock. Each argument is an SQL expression, such as `$2`.

export const fromNow = (ms: string) => `now() + (${ms}) * interval '1 ms'`;
export const ago = (ms: string) => `now() - (${ms}) * interval '1 ms'`;

/** `exponentialBackoffMs`, for a count that only the row knows. The cap keeps the power finite. */
export function backoffSql({ initial, max }: { initial: string; max: string }, count: string) {
  return `least(${max}::float8, ${initial}::float8 * 2 ^ least((${count}) - 1, 40))`;
}
