import { expect, it } from 'vitest';
import { subjectOfEvent } from '../../../../src/core/deliveries/rules/subject.js';

it.each([
  ['pull_request', { pull_request: { id: 9, number: 4 } }, 'issue:1:4'],
  ['pull_request_review', { pull_request: { number: 4 } }, 'issue:1:4'],
  ['pull_request_review_comment', { pull_request: { number: 4 } }, 'issue:1:4'],
  ['pull_request_review_thread', { pull_request: { number: 4 } }, 'issue:1:4'],
  ['issue_comment', { issue: { id: 8, number: 4, pull_request: {} } }, 'issue:1:4'],
  ['issues', { issue: { number: 5 } }, 'issue:1:5'],
  ['hookwarden', { pull_request: { number: 4 } }, 'issue:1:4'],
  ['hookwarden', { workflow_job: { id: 7 } }, 'workflow_job:7'],
  ['workflow_run', { workflow_run: { id: 7 } }, 'workflow_run:7'],
  ['workflow_job', { workflow_job: { id: 7, run_id: 6 } }, 'workflow_job:7'],
  ['check_run', { check_run: { id: 7 } }, 'check_run:7'],
  ['push', { ref: 'refs/heads/main' }, 'ref:1:refs/heads/main'],
  ['push', { ref: 'x'.repeat(9000) }, expect.stringMatching(/^ref:1:[\da-f]{64}$/)],
  ['push', {}, null],
  ['pull_request', { pull_request: 'text' }, null],
  ['deployment_status', { workflow_run: { id: 7 } }, null],
  ['ping', {}, null],
])('reads the subject of %s (case %#)', (event, payload, subject) => {
  expect(subjectOfEvent(event, { repository: { id: 1 }, ...payload })).toEqual(subject);
});
