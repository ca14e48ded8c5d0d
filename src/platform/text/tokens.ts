/** GitHub's tokens, a bot's, and the JSON fields and query parameters in which GitHub gives out others. */
const TOKENS = [
  /(?<![a-z\d])(?:gh[oprsu]|github_pat|hwb)_[\w.-]{15,}[\w-]/g,
  /(?<="(?:token|access_token|refresh_token|temp_clone_token|encoded_jit_config)":\s?")[\w.+/=-]+/g,
  /(?<=[?&](?:token|access_token|jwt)=)[\w.%-]+/g,
];

const MARK = '[token]';

/** JSON stays JSON. `known` are tokens that may have any form. */
export function withoutTokens(text: string, known: Iterable<string | undefined> = []): string {
  let safe = text;
  for (const token of known) if (token) safe = safe.replaceAll(token, MARK);
  return TOKENS.reduce((rest, pattern) => rest.replace(pattern, MARK), safe);
}

/** The same for each string of a value. */
export const valueWithoutTokens = <Value>(value: Value, known?: Iterable<string | undefined>) =>
  JSON.parse(JSON.stringify(value), (_key, item: unknown) =>
    typeof item === 'string' ? withoutTokens(item, known) : item,
  ) as Value;
