import { expect, test } from 'vitest';
import { audit } from '../../../../src/features/recovery/audit/audit.js';
import { summarizeAudit } from '../../../../src/features/recovery/rules/audit.js';
import { DAY, HOUR, MINUTE } from '../../../../src/platform/duration.js';
import { openGitHub } from '../../../../src/platform/github/client.js';
import { ago, API_HOOK, LOG, openHooks, ORG_HOOK } from '../setup.js';

async function openAudit(own = {}) {
  const hooks = await openHooks(own);
  const { config, db } = hooks;
  config.settings.backoff.service.initial = 1;
  const auditor = {
    ...hooks,
    github: openGitHub(config.env, config.settings.github),
    signal: new AbortController().signal,
  };
  return {
    ...hooks,
    audit: (options = {}, more = {}) => audit({ ...auditor, ...more }, options),
    hold: (...guids) =>
      db.query(`INSERT INTO github_deliveries (id, event) SELECT unnest($1::text[]), 'ping'`, [
        guids,
      ]),
  };
}

test.each([
  [
    41_200,
    41_197,
    [],
    'gap',
    'GitHub logged 41,200; we hold 41,197; here are the other 3, and when they expire.',
  ],
  [2, 2, [], 'complete', 'GitHub logged 2; we hold 2; there is no gap.'],
  [
    2,
    1,
    ['unread'],
    'gap',
    'GitHub logged at least 2; we hold 1; here is the other 1, and when it expires.',
  ],
  [0, 0, ['unread'], 'unknown', expect.not.stringContaining('no gap')],
])(
  '%i logged and %i held, with the problems %j, is %s',
  (logged, held, problems, status, summary) => {
    expect(summarizeAudit({ logged, held, problems })).toEqual({ status, summary });
  },
);

test('it counts GUIDs over pages and logs, dates a gap by its last attempt, and writes nothing', async () => {
  const it = await openAudit({ sources: [API_HOOK, ORG_HOOK] });
  const other = it.github.addHook({ id: 8, organization: 'acme' });
  await it.miss('twice', { at: ago(50 * MINUTE) });
  const guids = Array.from({ length: 230 }, (_, index) => `held-${index}`);
  for (const guid of guids) await it.miss(guid, { at: ago(30 * MINUTE) });
  await it.hold(...guids);
  await it.miss('held-0', { hook: other });
  const { item } = await it.miss('twice', { at: ago(MINUTE) });
  await it.miss('proxied', { drop: 200, at: ago(10 * MINUTE) });
  it.github.addFault({ path: LOG, status: 502, after: 1, times: 2 });

  const report = await it.audit();
  expect(report).toMatchObject({ status: 'gap', logged: 232, held: 230, problems: [] });
  expect(report.gaps).toMatchObject([
    { id: 'proxied', statusCode: 200 },
    { id: 'twice', expiresAt: new Date(Date.parse(item.delivered_at) + 3 * DAY) },
  ]);
  expect(await it.audit({ since: ago(5 * MINUTE) })).toMatchObject({ logged: 2, held: 1 });
  expect(await it.rows()).toEqual([]);
});

test('what came before the installation is no gap unless asked, and one in flight is waited for', async () => {
  const it = await openAudit();
  it.config.settings.intake.bodyTimeout = HOUR;
  await it.miss('before', { at: ago(2 * HOUR) });
  await it.miss('flying', { drop: 202 });
  let landing;
  const report = await it.audit({}, { onProgress: () => (landing ??= it.hold('flying')) });
  expect(report).toMatchObject({
    status: 'complete',
    logged: 1,
    held: 1,
    earlier: 1,
    recovered: 0,
  });
  expect(await it.audit({ includeEarlier: true })).toMatchObject({
    gaps: [{ id: 'before' }],
    earlier: 0,
  });
});

test('a log that cannot be read, or none at all, is never taken for no gap', async () => {
  const it = await openAudit({ sources: [API_HOOK, ORG_HOOK] });
  expect(await it.audit()).toMatchObject({
    status: 'unknown',
    problems: [expect.stringMatching(/acme:8.*404.*workers\.hooks\.sources/)],
  });
  await expect(it.audit({}, { github: null })).rejects.toThrow('without credentials');
  await expect(it.audit({ since: ago(-HOUR) })).rejects.toThrow('future');
  it.config.settings.workers.hooks.sources = [];
  await expect(it.audit()).rejects.toThrow('no delivery log');
});

test('recovering needs no worker, tries a lost one again, and says why one stays missing', async () => {
  const it = await openAudit();
  await it.miss('given-up');
  await it.check();
  await it.db.query(`UPDATE github_missed_deliveries SET state = 'lost', attempts = 9`);
  await it.miss('new');
  expect(await it.audit({ recover: true })).toMatchObject({
    status: 'complete',
    held: 2,
    recovered: 2,
  });

  (await it.miss('empty')).body = null;
  expect(await it.audit({ recover: true })).toMatchObject({
    status: 'gap',
    gaps: [{ id: 'empty', reason: expect.stringContaining('no payload') }],
  });
  it.github.addFault({ path: /deliveries\/\d+$/, status: 502 });
  expect((await it.audit({ recover: true, wait: '1ms' })).gaps).toMatchObject([
    { reason: expect.stringContaining('502') },
  ]);
});
