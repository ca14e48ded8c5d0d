import { id, list, login, object, text, type Fields } from './fields.js';

/** That a label or an account changed its name. A deleted label has no new one. */
export interface Rename {
  kind: 'label' | 'account';
  id: string;
  /** Of a label. */
  repository_id: string | null;
  old_name: string;
  new_name: string | null;
  /** These events carry no time of their own. */
  received_at: Date;
}

export function renamesOf(event: string, payload: Fields, received_at: Date): Rename[] {
  const { action } = payload;
  const from = (field: string) => text(object(object(payload.changes)[field]).from);
  if (event === 'label' && (action === 'edited' || action === 'deleted')) {
    const label = object(payload.label);
    const [labelId, name] = [id(label.id), text(label.name)];
    const repository_id = id(object(payload.repository).id);
    const [old_name, new_name] = action === 'deleted' ? [name, null] : [from('name'), name];
    if (!labelId || !repository_id || !name || !old_name || old_name === new_name) return [];
    return [{ kind: 'label', id: labelId, repository_id, old_name, new_name, received_at }];
  }
  if ((event === 'organization' || event === 'installation_target') && action === 'renamed') {
    const account = object(event === 'organization' ? payload.organization : payload.account);
    const [accountId, old_name, new_name] = [id(account.id), from('login'), login(account)];
    if (!accountId || !old_name || !new_name || old_name === new_name) return [];
    return [
      { kind: 'account', id: accountId, repository_id: null, old_name, new_name, received_at },
    ];
  }
  return [];
}

/** An id tells a renamed label from a new one that has taken its old name. */
export function labelIds(labels: unknown): Named[] {
  return list(labels).flatMap((label) => {
    const name = text(label) ?? text(object(label).name);
    return name === null ? [] : { id: id(object(label).id), name };
  });
}

export interface Named {
  /** Null in a row that 0.1.0 wrote. */
  id: string | null;
  name: string;
}

/**
 * What a name that was right at `asOf` has become, or null if its label is deleted. The result does not
 * depend on the order in which the renames arrived, unless they go in a circle.
 */
export function followRename(named: Named, asOf: Date | null, renames: Rename[]): Named | null {
  const [first] = renames
    .filter(
      ({ id, old_name, received_at }) =>
        old_name === named.name &&
        (named.id ?? id) === id &&
        received_at.getTime() >= (asOf?.getTime() ?? 0),
    )
    .sort((a, b) => a.received_at.getTime() - b.received_at.getTime());
  if (!first) return named;
  const own = renames.filter(({ id }) => id === first.id);
  const count = (side: 'old_name' | 'new_name', name: string | null) =>
    own.filter((rename) => rename[side] === name).length;
  // The present name is the one that was taken more often than it was given up.
  const surplus = ({ new_name }: Rename) =>
    new_name === null ? Infinity : count('new_name', new_name) - count('old_name', new_name);
  const last = own.reduce((best, rename) =>
    (surplus(rename) - surplus(best) || +rename.received_at - +best.received_at) > 0
      ? rename
      : best,
  );
  return last.new_name === null ? null : { id: first.id, name: last.new_name };
}
