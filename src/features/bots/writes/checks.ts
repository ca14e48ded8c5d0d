import type { WantedCheck } from '../../../contracts/wishes.js';
import { idParameter } from '../../../platform/github/parameters.js';
import { digestOf } from '../queue/rules/given.js';
import { checkMarker } from './rules/markers.js';
import { Lapsed, type Write } from './write.js';

interface SentCheck {
  id: string;
  headSha: string;
  digest: string;
  isCompleted: boolean;
}

export const checksWrite: Write<WantedCheck, SentCheck> = {
  permissions: () => ['checks'],
  async send({ rest, at, subject: { headSha }, bot, wish, value, sent, save }) {
    if (headSha === null || headSha !== wish.headSha) throw new Lapsed();
    const { conclusion, title = wish.key, summary = '' } = value;
    const last = sent?.headSha === headSha ? sent : undefined;
    const digest = digestOf([conclusion, title, summary]);
    if (last?.digest === digest) return;
    const check = {
      ...at,
      output: { title, summary },
      ...(conclusion
        ? ({ status: 'completed', conclusion } as const)
        : ({ status: 'in_progress' } as const)),
    };
    // One that is started again would keep its conclusion, so a new one replaces it.
    const { data } = await (last && (conclusion || !last.isCompleted)
      ? rest.checks.update({ ...check, check_run_id: idParameter(last.id) })
      : rest.checks.create({
          ...check,
          name: wish.key,
          head_sha: headSha,
          external_id: checkMarker(bot.name),
        }));
    await save({ id: String(data.id), headSha, digest, isCompleted: Boolean(conclusion) });
  },
};
