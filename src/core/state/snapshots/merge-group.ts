import { hash } from 'node:crypto';
import { id, object, text, type Fields } from './fields.js';
import { versioned } from './version.js';

export type MergeGroupSnapshot = ReturnType<typeof mergeGroupSnapshots>[number];

/** GitHub gives it none. Its commit is made for it alone. */
export function mergeGroupId({ repository, merge_group }: Fields): string | null {
  const sha = text(object(merge_group).head_sha);
  return (
    sha &&
    String(
      BigInt(`0x${hash('sha256', `${String(id(object(repository).id))} ${sha}`).slice(0, 15)}`),
    )
  );
}

export function mergeGroupSnapshots(payload: Fields) {
  const group = object(payload.merge_group);
  const groupId = mergeGroupId(payload);
  if (!groupId) return [];
  const branch = (ref: unknown) => text(ref)?.replace(/^refs\/heads\//, '') ?? null;
  const columns = {
    id: groupId,
    repository_id: id(object(payload.repository).id),
    head_sha: text(group.head_sha),
    head_ref: branch(group.head_ref),
    base_sha: text(group.base_sha),
    base_ref: branch(group.base_ref),
    state: payload.action === 'destroyed' ? 'destroyed' : 'open',
    reason: text(payload.reason),
  };
  return [versioned(columns, [columns.state === 'destroyed'])];
}
