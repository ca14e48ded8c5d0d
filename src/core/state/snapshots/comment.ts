import { parseCommands } from './commands.js';
import { id, login, object, requiredId, text, time, type Fields } from './fields.js';
import type { Thread } from './thread.js';
import { versioned } from './version.js';

export type CommentSnapshot = ReturnType<typeof commentSnapshot>;

/** `action` is that of an `issue_comment` event. One from GitHub's list has none. */
export function commentSnapshot(comment: Fields, thread: Thread, action: string | null = null) {
  const user = object(comment.user);
  const body = text(comment.body);
  const columns = {
    id: requiredId(comment, 'comment'),
    repository_id: thread.repositoryId,
    number: thread.number,
    url: text(comment.html_url),
    body: action === 'deleted' ? null : body,
    deleted: action === 'deleted',
    author: login(user),
    author_id: id(user.id),
    author_type: text(user.type),
    author_association: text(comment.author_association),
    github_created_at: time(comment.created_at),
    github_updated_at: time(comment.updated_at),
  };
  // Anyone with write access can edit anyone's comment, so an edited text is nobody's command.
  const isAsWritten =
    action === 'created' ||
    (action !== 'edited' && columns.github_updated_at === columns.github_created_at);
  const commands = isAsWritten ? parseCommands(body ?? '') : [];
  const snapshot = versioned(columns, [
    columns.deleted,
    columns.github_updated_at,
    action === 'edited',
  ]);
  return Object.assign(snapshot, { commands: commands.length > 0 ? commands : null });
}
