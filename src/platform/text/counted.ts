export const withCommas = (count: number) => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

/** `1 run` or `1,200 runs`. */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${withCommas(count)} ${count === 1 ? one : many}`;
}
