import type { BotCommand, Commands } from '../../../../contracts/bots.js';
import { ROLES, type Role } from '../../../../core/state/snapshots/access.js';
import type { SlashCommand } from '../../../../core/state/snapshots/commands.js';

/** A comment that had commands at first sight. */
export interface CommandComment {
  id: string;
  author: string | null;
  authorId: string | null;
  association: string | null;
  createdAt: Date;
  commands: SlashCommand[];
  /** Null until it has been judged. */
  role: Role | null;
  /** The names that came after the bot asked for them, unless a call that saw them has succeeded. */
  newNames: string[];
}

/** Only where there are no credentials to ask with. */
export function roleOfAssociation(association: string | null): Role {
  if (association === 'OWNER') return 'admin';
  return association === 'MEMBER' || association === 'COLLABORATOR' ? 'write' : 'read';
}

export const isNamedIn = (option: Commands) => (command: SlashCommand) =>
  Object.hasOwn(option, command.name);

/** `author` is the subject's author, and anyone with write access. */
function mayGive(
  needed: Commands[string],
  { author, role }: CommandComment,
  subjectAuthor: string | null,
): boolean {
  if (
    needed === 'author' &&
    author !== null &&
    author.toLowerCase() === subjectAuthor?.toLowerCase()
  )
    return true;
  return ROLES.indexOf(role ?? 'none') >= ROLES.indexOf(needed === 'author' ? 'write' : needed);
}

/** The commands that a bot gets, and why each other one that it names is left out. */
export function judgeCommands(
  comments: CommandComment[],
  option: Commands,
  subjectAuthor: string | null,
) {
  const commands: BotCommand[] = [];
  const leftOut: string[] = [];
  for (const comment of comments)
    for (const [place, { name, args }] of comment.commands.entries()) {
      const needed = Object.hasOwn(option, name) ? option[name] : undefined;
      if (needed === undefined) continue;
      const { id, author, role, createdAt, newNames } = comment;
      if (author !== null && mayGive(needed, comment, subjectAuthor))
        commands.push({
          id: `${id}-${place + 1}`,
          name,
          args,
          author,
          createdAt,
          isNew: newNames.includes(name),
        });
      else if (role !== null)
        leftOut.push(
          `/${name} from ${author ?? 'a deleted account'}, who had the permission ${role}: it needs ${needed === 'author' ? 'the author, or write' : needed}`,
        );
    }
  return { commands, leftOut };
}
