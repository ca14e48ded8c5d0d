import { defineApplyHook, type ApplyHook } from '../../../core/apply/hook.js';
import { KINDS } from '../subjects/kinds.js';
import { isOwnComment, type Wake } from './rules/wake.js';
import { wakeBots } from './wake.js';

/** Wakes the bots. `appId` is that of our own App, whose comments wake nothing. */
export default defineApplyHook(
  import.meta.url,
  ({
    appId,
    botLogins,
  }: {
    appId: string | undefined;
    botLogins: string[];
  }): ApplyHook<Wake[]> => ({
    read: (delivery) =>
      Object.values(KINDS)
        .flatMap((kind) => kind.wakesOf(delivery))
        .filter((wake) => !isOwnComment(wake, appId, botLogins)),
    afterWrite: (sql, { parts, changes }) =>
      wakeBots(sql, [
        ...parts.flat(),
        ...Object.values(KINDS).flatMap((kind) => kind.wakesOfChanges(changes)),
      ]),
  }),
);
