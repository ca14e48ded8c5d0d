const NAME = /^([\w-]+)\/([\w.-]+?)(?:\.git)?\/?$/;
const URL_PREFIX = /^(?:(?:https?|ssh):\/\/[^/]+\/|git@[^:]+:|(?:www\.)?github\.com\/)/i;

/** `owner/name` in lower case, from a name or a URL as people type it. */
export function parseRepositoryName(text: string): string | undefined {
  const [, owner, name] = NAME.exec(text.trim().replace(URL_PREFIX, '')) ?? [];
  if (owner === undefined || name === undefined || /^\.+$/.test(name)) return undefined;
  return `${owner}/${name}`.toLowerCase();
}
