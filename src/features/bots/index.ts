import type { Feature } from '../../core/feature.js';
import { path } from '../../platform/pages/paths.js';
import { callPages } from './calls/pages.js';
import { botCallRoutes } from './calls/routes.js';
import { VALUE_SLACK_MS } from './calls/store/values.js';
import applyHook from './queue/apply-hook.js';
import { describeWork } from './queue/page.js';
import { botClaimRoutes } from './queue/routes.js';
import { addBots } from './queue/why.js';
import { botReadRoutes } from './reads/routes.js';
import { authorizeBot } from './registry/authorize.js';
import { botsHealth } from './registry/bots.js';
import { botsCommand } from './registry/command.js';
import { botNeeds, checkBots } from './registry/doctor.js';
import { botMetrics } from './registry/metrics.js';
import { botsPage, idleBots } from './registry/page.js';
import { botsRoutes } from './registry/routes.js';
import { botSettings, READS_TASK, SYNC_TASK, WAKE_TASK } from './settings.js';
import { IS_OPEN } from './subjects/kinds.js';
import { EXPECTED_FOR_MS } from './writes/store/expected-events.js';

/** Calls the user's named bots with the present state of each subject, under a lease. Each has a queue of its own. */
export const botsFeature: Feature = {
  settings: { bots: botSettings },
  routes: [botsRoutes, botClaimRoutes, botReadRoutes, botCallRoutes],
  authorize: authorizeBot,
  pages: [botsPage, callPages],
  menu: { Bots: 'bots' },
  describeSubject: describeWork,
  commands: [botsCommand],
  metrics: { bots: botMetrics },
  health: botsHealth,
  healthSubjectPrefix: 'bot:',
  alertPages: { bot: (name = '*') => (name === '*' ? path('bots') : path('bots', name)) },
  notices: idleBots,
  backgroundTasks: [WAKE_TASK, SYNC_TASK, READS_TASK],
  extendWhy: addBots,
  needs: botNeeds,
  doctor: checkBots,
  applyHook: ({ env, settings }) =>
    applyHook({ appId: env.GITHUB_APP_ID, botLogins: settings.botLogins }),
  startWithUp: ({ settings }) => settings.bots.startWithUp,
  keepsRun: `EXISTS (SELECT FROM bots b JOIN bot_queue q ON q.bot = b.name AND q.subject_id = github_workflow_runs.id AND q.kind = 'workflow_run'
    WHERE q.due_at < 'infinity' OR EXISTS (SELECT FROM bot_wishes w WHERE (w.subject_id, w.kind) = (q.subject_id, q.kind) AND w.due_at IS NOT NULL))`,
  expiring: {
    botCalls: {
      table: 'bot_calls',
      where: 'started_at < $1',
      keptMs: ({ retention }) => retention,
    },
    botCallValues: {
      table: 'bot_call_values',
      where: 'used_at < $1',
      keptMs: ({ retention }) => retention + VALUE_SLACK_MS,
    },
    lookUps: {
      table: 'bot_look_ups',
      where: `due_at IS NULL AND coalesce(asked_at < $1, true) AND NOT EXISTS (SELECT FROM bots b JOIN bot_queue q ON q.bot = b.name AND (q.subject_id, q.kind) = (bot_look_ups.subject_id, bot_look_ups.kind))`,
      keptMs: ({ retention }) => retention,
    },
    earlyWakes: {
      table: 'bot_early_wakes',
      where: 'created_at < $1',
      keptMs: ({ retention }) => retention,
    },
    botReads: {
      table: 'bot_reads',
      where: 'updated_at < $1 AND recheck_at IS NULL',
      keptMs: ({ retention }) => retention,
    },
    expectedEvents: {
      table: 'bot_expected_events',
      where: 'created_at < $1',
      keptMs: () => EXPECTED_FOR_MS,
    },
    // Its steps and wishes go with it.
    botQueue: {
      table: 'bot_queue',
      where: `due_at = 'infinity' AND coalesce(handled_at, '-infinity') < $1 AND NOT ${IS_OPEN}`,
      keptMs: ({ retention }) => retention,
    },
  },
};
