import type { Command } from 'commander';
import type { FastifyRequest } from 'fastify';
import type { LazyGitHub } from '../platform/github/lazy.js';
import type { Api } from '../platform/http/api.js';
import type { Logger } from '../platform/log.js';
import type { Family } from '../platform/metrics.js';
import type { Site } from '../platform/pages/site.js';
import type { Database, Sql } from '../platform/postgres/database.js';
import type { Publisher } from '../platform/rabbitmq/publisher.js';
import type { Temporal } from '../platform/temporal/connection.js';
import type { LoadContext } from '../runtime/command-context.js';
import type { Config, RuntimeFeature } from '../runtime/config.js';
import type { BackgroundTask, HealthReport } from '../runtime/health/report.js';
import type { Subject } from './alerts/rules/alert.js';
import type { HealthFinding } from './alerts/rules/finding.js';
import type { Expiring } from './retention.js';
import type { ApplyHook } from './state/write.js';
import type { Explanation } from './why/explanation.js';
import type { Reference } from './why/reference.js';
import type { WhyContext } from './why/timing.js';

/** What a server process has open, for routes and pages. */
export interface AdminParts {
  config: Config;
  db: Database;
  /** Null without credentials. */
  github: LazyGitHub;
  publisher: Publisher;
  temporal: Temporal;
  monitor: {
    /** The latest health report. It answers within a second, whatever hangs. */
    report(): Promise<HealthReport>;
    /** The subjects that this server keeps in memory, since their alerts must get out in any outage. */
    unstoredAlerts: () => Subject[];
  };
  log: Logger;
}

export type HealthParts = Pick<AdminParts, 'config' | 'db'>;

/** A figure on the overview, which links to the list behind it. */
export interface Tile {
  label: string;
  href?: string;
  count: (sql: Sql) => Promise<number>;
}

export type MetricSource = (parts: AdminParts) => Promise<Family[]>;

/**
 * All that a feature adds to the product. `app/features.ts` lists the features, and the rest follows.
 * Every command loads this list, so a feature imports Temporal's client only where it runs.
 */
export interface Feature extends RuntimeFeature {
  /** Added under `/api/v1`. */
  routes?: ((api: Api, parts: AdminParts) => void | Promise<void>)[];
  /** Whether a request that lacks the admin token may go on, by a token of the feature's own. */
  authorize?(request: FastifyRequest, parts: AdminParts): Promise<boolean>;
  pages?: ((site: Site, parts: AdminParts) => void)[];
  /** Entries of the dashboard's menu: each title with its path under `/dashboard`. */
  menu?: Record<string, string>;
  tiles?: Tile[];
  commands?: ((load: LoadContext) => Command)[];
  /** By the name of their source. One that fails or hangs is left out of the scrape. */
  metrics?: Record<string, MetricSource>;
  /**
   * One finding for each of its subjects, including the healthy ones, since those end their alerts.
   * It runs up to twice a second, so it must be cheap. If it throws, or the features together take
   * over 3 s, PostgreSQL counts as down.
   */
  health?(parts: HealthParts): Promise<HealthFinding[]>;
  /** For subjects that come and go: one with this prefix that `health` leaves out is withdrawn. */
  healthSubjectPrefix?: string;
  /** The tasks whose failures it counts with `Services.failures`. */
  backgroundTasks?: BackgroundTask[];
  /** Its part of `why`. Undefined if it has no row for what was asked about. */
  why?(inquiry: Inquiry, reference: Reference): Promise<Explanation | undefined>;
  /** Adds what it knows to another feature's answer. */
  extendWhy?(inquiry: Inquiry, answer: Explanation): Promise<void>;
  /** What it writes in the transaction that applies a batch of deliveries. */
  applyHook?(config: Config): ApplyHook | undefined;
  /** The rows that `cleanup` deletes once they are old, by the name that a dry run shows. */
  expiring?: Record<string, Expiring>;
}

export interface Inquiry extends Pick<AdminParts, 'config' | 'db' | 'github'> {
  context: WhyContext;
}

export const featuresOf = (config: Config): readonly Feature[] => config.features;
