import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { enqueueJob } from '../../dist/features/scheduler/store/jobs.js';
import { addProject } from '../../dist/features/scheduler/store/registry.js';
import { openTemporal } from '../../dist/platform/temporal/connection.js';
import { until } from '../rig.js';

const PROJECTS = 100;
const TICKS = 5;
const MINUTE = 60_000;

/** 100 projects, one of them hanging, each with a task and a job every minute. It takes 7 minutes. */
export default async function scheduler({ folder, env, db, start }) {
  await start('serve');
  await until("the loop's tick at its start", async () => {
    const done = `SELECT FROM worker_runs WHERE worker = 'scheduler' AND outcome = 'succeeded'`;
    return (await db.query(done)).length > 0;
  });
  // Clear of a boundary, so that the first measured tick is the first that has projects.
  await until('the middle of a minute', () => Math.abs((Date.now() % MINUTE) - 28_000) < 24_000);
  const firstMs = Math.ceil(Date.now() / MINUTE) * MINUTE;

  // The commands themselves note when they begin and end, so the count does not rest on our records.
  const marks = join(folder, 'marks');
  const marked = (seconds) => `echo + >> '${marks}'; sleep ${seconds}; echo - >> '${marks}'`;
  const projects = [];
  for (let n = 0; n < PROJECTS; n++) {
    const directory = join(folder, `project-${n}`);
    mkdirSync(directory);
    const task = { id: 'work', command: marked(n === 0 ? 3000 : 0.5), every_minutes: 1 };
    const schedule = { tasks: [task], jobs: { work: marked(0.1) } };
    writeFileSync(join(directory, 'schedule.yaml'), JSON.stringify(schedule));
    projects.push(await addProject(db, { name: `project-${n}`, directory, host: hostname() }));
  }
  for (let tick = 0; tick < TICKS; tick++) {
    for (const { id } of projects) await enqueueJob(db, id, { type: 'work' });
    await sleep(firstMs + tick * MINUTE + 55_000 - Date.now());
  }

  // A tick is dispatched when Temporal has started the last of its workflows.
  const temporal = openTemporal({ address: env.TEMPORAL_ADDRESS, namespace: 'default' });
  const delays = Array.from({ length: TICKS }, () => []);
  const query = `WorkflowId STARTS_WITH 'project:'`;
  for await (const { startTime } of temporal.client.workflow.list({ query })) {
    delays[Math.floor((startTime - firstMs) / MINUTE)]?.push(startTime % MINUTE);
  }
  await temporal.close();
  const seconds = delays.map((tick) => Math.max(...tick) / 1000);
  const dispatched = delays.flat().length;

  let [running, most] = [0, 0];
  for (const mark of readFileSync(marks, 'utf8').trim().split('\n')) {
    running += mark === '+' ? 1 : -1;
    most = Math.max(most, running);
  }
  const [{ tasks, jobs, skipped }] = await db.query(
    `SELECT count(task)::int AS tasks, count(job_id)::int AS jobs,
       (SELECT sum(skipped_ticks)::int FROM projects) AS skipped
     FROM project_runs WHERE outcome = 'succeeded'`,
  );
  const exactly = (figure, value, target) => [figure, `${value}`, `${target}`, value === target];
  return [
    [
      'From the boundary to the last dispatch',
      `${seconds.map((value) => value.toFixed(1)).join(', ')} s`,
      'each under 10 s',
      Math.max(...seconds) < 10,
    ],
    ['Most commands at once', `${most}`, 'at most 5', most <= 5],
    exactly('Runs dispatched', dispatched, 2 * PROJECTS * TICKS - (TICKS - 1)),
    exactly('Tasks that succeeded', tasks, (PROJECTS - 1) * TICKS),
    exactly('Jobs that succeeded', jobs, PROJECTS * TICKS),
    exactly('Skipped ticks, all of the hanging project', skipped, TICKS - 1),
  ];
}
