/** What `each-file.ts` runs at the end of the test file that is running. */
export const fileCleanups: (() => unknown)[] = [];
