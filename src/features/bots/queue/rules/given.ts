import { hash } from 'node:crypto';
import type { BotCommand, Commands } from '../../../../contracts/bots.js';
import type { ReadName } from '../../../../contracts/reads.js';
import { storableJson } from '../../../../platform/text/safe-text.js';

/** What a call was given, as far as its wishes depend on it. */
export interface Given {
  headSha: string | null;
  digest: string;
  isFresh: boolean;
  hasRefusals?: true;
  isDryRun?: true;
  /** The option `commands`, and the digest of what it gave. */
  commands?: { option: Commands; digest: string };
}

export const digestOf = (value: unknown) => hash('sha1', JSON.stringify([value]), 'base64url');

export const readKey = (name: ReadName, input: object) => storableJson([name, input]);

export const commandsDigest = (commands: BotCommand[]) => digestOf(commands.map(({ id }) => id));
