import { defineApplyHook, type ApplyHook } from '../../../core/apply/hook.js';
import { invalidationsOf } from '../reads/reads.js';
import { invalidate, type Invalidation } from '../reads/store.js';
import { KINDS } from '../subjects/kinds.js';
import { isOwnComment, type Wake } from './rules/wake.js';
import { lockForWaking } from './store/enqueue.js';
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
  }): ApplyHook<{ wakes: Wake[]; invalidations: Invalidation[] }> => ({
    read: (delivery) => ({
      wakes: Object.values(KINDS)
        .flatMap((kind) => kind.wakesOf(delivery))
        .filter((wake) => !isOwnComment(wake, appId, botLogins)),
      invalidations: invalidationsOf(delivery),
    }),
    async afterWrite(sql, { parts, changes }) {
      const invalidations = parts.flatMap((part) => part.invalidations);
      if (invalidations.length > 0 && (await lockForWaking(sql)))
        await invalidate(sql, invalidations);
      await wakeBots(sql, [
        ...parts.flatMap((part) => part.wakes),
        ...Object.values(KINDS).flatMap((kind) => kind.wakesOfChanges?.(changes) ?? []),
      ]);
    },
  }),
);
