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

const fieldsOf = (key: string, { conclusion, title = key, summary = '' }: WantedCheck) => ({
  output: { title, summary },
  ...(conclusion
    ? ({ status: 'completed', conclusion } as const)
    : ({ status: 'in_progress' } as const)),
});

const identityOf = (name: string, bot: string, headSha: string) => ({
  name,
  head_sha: headSha,
  external_id: checkMarker(bot),
});

export const checksWrite: Write<WantedCheck, SentCheck> = {
  permissions: () => ['checks'],
  preview: ({ subject: { headSha }, bot, key, value }) =>
    headSha !== null && [
      'POST',
      'check-runs',
      { ...fieldsOf(key, value), ...identityOf(key, bot, headSha) },
    ],
  async send({ rest, at, subject: { headSha }, wish, value, sent, save }) {
    if (headSha === null || headSha !== wish.headSha) throw new Lapsed();
    const { conclusion } = value;
    const check = { ...at, ...fieldsOf(wish.key, value) };
    const last = sent?.headSha === headSha ? sent : undefined;
    const digest = digestOf([conclusion, check.output.title, check.output.summary]);
    if (last?.digest === digest) return;
    // One that is started again would keep its conclusion, so a new one replaces it.
    const { data } = await (last && (conclusion || !last.isCompleted)
      ? rest.checks.update({ ...check, check_run_id: idParameter(last.id) })
      : rest.checks.create({ ...check, ...identityOf(wish.key, wish.writesAs, headSha) }));
    await save({ id: String(data.id), headSha, digest, isCompleted: Boolean(conclusion) });
  },
};
