import { expect, test } from 'vitest';
import { startAlerting } from '../../../src/app/health/alerting.js';
import { judgeHealth } from '../../../src/app/health/rules/judge.js';
import { healthFinding } from '../../../src/core/alerts/rules/finding.js';
import { openAlerting } from '../../support/alerts.js';
import { openState } from '../../support/state.js';

test("a feature's finding is a problem and an alert, and is withdrawn when its subject goes", async () => {
  const [{ db }, { settings, log, signal }] = await Promise.all([openState(), openAlerting()]);
  const config = {
    features: [{ healthSubjectPrefix: 'bot:' }],
    settings: { alerts: settings, health: {} },
  };
  const alerting = startAlerting({ db, config }, log, signal);
  const problem = { level: 'degraded', summary: 'A bot is down', detail: null };
  const firingAfter = (subjects) => async () => {
    const findings = subjects.map((subject) => healthFinding(subject, problem, 'down', ''));
    const snapshot = { down: {}, failureCounts: {}, findings };
    const report = judgeHealth([], snapshot, { backgroundTasks: [] }, { nowMs: 0 });
    expect(report.problems.map(({ subject }) => subject)).toEqual(subjects);
    alerting.observe(report, snapshot);
    const rows = await db.query(
      `SELECT subject FROM alert_subjects WHERE state = 'down' ORDER BY 1`,
    );
    return rows.map(({ subject }) => subject);
  };
  await expect.poll(firingAfter(['bot:a', 'bot:b', 'other'])).toEqual(['bot:a', 'bot:b', 'other']);
  await expect.poll(firingAfter(['bot:b'])).toEqual(['bot:b', 'other']);
});
