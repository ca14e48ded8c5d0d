import { workersOf } from '../runtime/config.js';
import type { WorkerDefinition } from '../runtime/define-worker.js';
import { createFinder } from '../runtime/loops/find.js';
import type { Registry } from '../runtime/plan.js';
import { servicePreflights } from '../runtime/supervision/preflights.js';
import { features, type WorkerName } from './features.js';

export const workers = workersOf(features) as WorkerDefinition<WorkerName>[];

export const registry: Registry = {
  preflights: [...servicePreflights, ...features.flatMap(({ preflights = [] }) => preflights)],
  workers,
};

export const { findWorker, findLoop } = createFinder(workers);
