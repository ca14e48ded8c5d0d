import { readFileSync } from 'node:fs';

const PAYLOAD = readFileSync(new URL('../../examples/pull-request.json', import.meta.url));

/** An hour in the life of an imaginary company, with a row for every page of the dashboard. */
export async function addSampleData(db) {
  await db.query(`
    SELECT setseed(0.3);
    INSERT INTO github_repositories (id, owner, name) VALUES (1, 'acme', 'api'), (2, 'acme', 'storefront');
    INSERT INTO github_deliveries (id, event, action, state, repository_id, repository, received_at, applied_at, body)
    SELECT gen_random_uuid(), (ARRAY['workflow_job', 'pull_request', 'check_run'])[1 + n % 3],
      (ARRAY['queued', 'synchronize', 'completed'])[1 + n % 3], 'applied', 1, 'acme/api', at,
      at + (14 + busy / 6 + random() ^ 5 * busy * 0.8) * interval '1 ms', '{}'
    FROM (SELECT minute, (50 + 24 * sin(minute / 6.0) + 70 * exp(-power((minute - 19) / 3.0, 2)) + 22 * random())::int AS busy
          FROM generate_series(0, 60) minute) minutes,
      generate_series(1, busy) n,
      LATERAL (SELECT now() - interval '2 s' - (minute + n::float / busy) * interval '1 minute' AS at) times;
    INSERT INTO worker_repair_totals VALUES ('hooks', 'delivery_recovered', 14), ('idle-pull-requests', 'idle_retry', 23);
    INSERT INTO github_pull_requests (id, repository_id, repository, number, title, url, processing_state, idle_retry_count, updated_at)
    SELECT n, 1, 'acme/api', n, 'Update the lock file', 'https://github.com/acme/api/pull/' || n, 'PROCESSED', retries, now() - age::interval
    FROM (VALUES (411, 1, '30 hours'), (412, 2, '30 days'), (413, 0, '20 days')) pulls (n, retries, age);
    INSERT INTO bots (name, repositories, last_contact_at) VALUES ('auto-merge', '{acme/api}', now());
    INSERT INTO bot_queue (kind, bot, subject_id, repository_id, due_at, note, handled_at)
    VALUES ('pull_request', 'auto-merge', 412, 1, now() + interval '1 day', 'waiting for lint', now());
    INSERT INTO bot_calls VALUES (412, 412, 1, now(), 12, 0, false, 'auto-merge', 'pull_request', 'waiting for lint', NULL, '[{},{}]', '{}');
    INSERT INTO github_workflow_runs (id, repository_id, url, name, run_number, event, status, conclusion, head_branch, github_created_at)
    VALUES (71, 1, 'https://github.com/acme/api/actions/runs/71', 'Nightly build', 208, 'schedule', 'completed', 'failure', 'main', now());
    INSERT INTO runner_jobs (id, repository_id, run_id, url, name, workflow_name, status, labels)
    VALUES (81, 1, 71, 'https://github.com/acme/api/actions/runs/71/job/81', 'Unit tests', 'Nightly build', 'queued', '{self-hosted,linux}');
    INSERT INTO github_issues (id, repository_id, number, title, url, labels, github_updated_at)
    VALUES (91, 2, 17, 'The basket empties itself', 'https://github.com/acme/storefront/issues/17', '{bug}', now());
    INSERT INTO issue_explanations (issue_id, text_digest, kind, priority, component, summary, model)
    SELECT id, github_issue_text_digest(title, body), 'bug', 'high', 'basket', 'Items vanish after logging in.', 'llama3.2' FROM github_issues;
    INSERT INTO certificates (target, status, detail, expires_at, issuer, attempts, checked_at)
    VALUES ('hooks.example.com:443', 'ok', 'Valid for 61 more days', now() + interval '61 days', 'Example CA', 1, now());
    INSERT INTO alert_subjects (subject, state, detail, since, alerted_at, observed_at, forget_at)
    VALUES ('certificate:hooks.example.com:443', 'ok', 'It was renewed', now(), now(), now(), now() + interval '1 day');
    INSERT INTO scheduler_hosts VALUES ('build-1', gen_random_uuid(), now() + interval '1 day', '{}');
    INSERT INTO projects (name, directory, host, tasks)
    VALUES ('reports', '/srv/reports', 'build-1', '[{"id": "digest", "timezone": "UTC", "rule": {"kind": "daily_at", "hour": 6, "minute": 0}}]');
    INSERT INTO project_runs (id, project_id, dispatch_id, task, outcome, started_at, duration_ms, exit_code, detail, output)
    SELECT gen_random_uuid(), id, 'd', 'digest', 'failed', now(), 1400, 1, 'exited with 1',
      E'Reading 214 rows\\n\\x1b[31mThe mail server refused <ops@example.com>\\x1b[0m' FROM projects;
    INSERT INTO project_jobs (project_id, id, type, payload) SELECT id, 'mail-7', 'send-mail', '{}' FROM projects;
    INSERT INTO project_tasks SELECT project_id, task, started_at, id, detail FROM project_runs`);
  await db.query(
    `INSERT INTO github_deliveries (id, event, action, state, repository_id, repository, applied_at, body)
     VALUES ('sample', 'pull_request', 'opened', 'applied', 2, 'acme/storefront', now() + interval '20 ms', $1)`,
    [PAYLOAD],
  );
}

const MARKUP = `<img src=x onerror="alert(1)">'${'w'.repeat(300)}`;

/** Rows whose every text is markup and has no place to break, and whose every URL is a script. */
export async function addAwkwardData(db) {
  const payload = { title: MARKUP, a: 'javascript:alert(1)', b: 'https://example.com/?q="><b>' };
  await db.query(
    `WITH delivery AS (
       INSERT INTO github_deliveries (id, event, action, repository, state, reason, headers, body)
       VALUES ('a/"<b>?#%', $1, $1, $1, 'dead', $1, jsonb_build_object($1::text, $1::text), $3)
     ), pull AS (
       INSERT INTO github_pull_requests (id, repository, number, url, processing_state, title, head_ref, author) VALUES (666, $1, 1, $2, 'PROCESSED', $1, $1, $1)
     ), bot AS (
       INSERT INTO bots (name, repositories, failed_ids) VALUES ('awkward', ARRAY[$1], '{1,2,3,4,5}')
     ), failing AS (
       INSERT INTO bot_queue (kind, bot, subject_id, due_at, failures, last_error, handled_at)
       VALUES ('pull_request', 'awkward', 666, now() + interval '1 day', 1, $1, now())
     ), call AS (
       INSERT INTO bot_calls VALUES (666, 666, NULL, now(), 5, 0, false, 'awkward', 'pull_request', $1, $1,
         json_build_array(json_build_object('version', $1::text), '{}'::json),
         ARRAY[json_build_array(json_build_object('type', 'write', 'wish', $1::text, 'method', $1::text, 'path', $1::text, 'body', $1::text,
           'sent', true, 'status', 422, 'url', $2::text, 'error', $1::text), '{}'::json)::text])
     ), run AS (
       INSERT INTO github_workflow_runs (id, url, name, event, status, head_branch) VALUES (666, $2, $1, $1, $1, $1)
     ), job AS (
       INSERT INTO runner_jobs (id, url, name, workflow_name, runner_name, labels) VALUES (666, $2, $1, $1, $1, ARRAY[$1])
     )
     INSERT INTO github_issues (id, url, title, labels) VALUES (666, $2, $1, ARRAY[$1])`,
    [MARKUP, 'javascript:alert(1)', Buffer.from(JSON.stringify(payload))],
  );
}

/** Under `/dashboard`. These need no rows. */
export const LISTS = [
  '',
  '/deliveries',
  '/destinations',
  '/pull-requests',
  '/bots',
  '/idle-pull-requests',
  '/jobs',
  '/runs',
  '/issues',
  '/schedules',
  '/certificates',
  '/alerts',
  '/workers/service',
];
export const SAMPLE_PAGES = [
  '/bots/auto-merge',
  '/bot-calls/412',
  '/deliveries/sample',
  '/jobs/81',
  '/pull-requests/412',
  '/search?thing=the+lock',
  '/schedules/reports',
  '/search?thing=acme/api%23412',
];
export const AWKWARD_PAGES = [
  `/deliveries/${encodeURIComponent('a/"<b>?#%')}`,
  '/jobs/666',
  '/pull-requests/666',
  '/search?thing=img+src',
  '/bots/awkward',
  '/bot-calls/666',
];
