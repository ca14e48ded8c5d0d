export const HTTP_URL_RULE = 'must be a URL that starts with http:// or https://';

/** `login` and `query` say whether it may have a user or password, and a query or fragment. */
export function isHttpUrl(text: string, { login = true, query = true } = {}): boolean {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return false;
  const { username, password } = new URL(text);
  return (login || username + password === '') && (query || !/[?#]/.test(text));
}
