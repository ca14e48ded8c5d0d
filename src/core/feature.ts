import type { Command } from 'commander';
import type { FastifyRequest } from 'fastify';
import type { Registry } from 'prom-client';
import type { Explanation } from '../contracts/why.js';
import type { GitHub } from '../platform/github/client.js';
import type { LazyGitHub } from '../platform/github/lazy.js';
import type { Api } from '../platform/http/api.js';
import type { Logger } from '../platform/log.js';
import type { Family } from '../platform/metrics.js';
import type { Content } from '../platform/pages/html.js';
import type { Visit } from '../platform/pages/layout.js';
import type { Site } from '../platform/pages/site.js';
import type { Database, Sql } from '../platform/postgres/database.js';
import type { Publisher } from '../platform/rabbitmq/publisher.js';
import type { Temporal } from '../platform/temporal/connection.js';
import type { LoadContext } from '../runtime/command-context.js';
import { workersOf, type Config, type ConfigurableFeature } from '../runtime/config.js';
import type { PreflightDefinition, WorkerDefinition } from '../runtime/define-worker.js';
import type { BackgroundTask, HealthReport } from '../runtime/health/report.js';
import { isPlanned } from '../runtime/plan.js';
import type { Services } from '../runtime/services.js';
import type { Subject } from './alerts/rules/alert.js';
import type { HealthFinding } from './alerts/rules/finding.js';
import type { BoundHook } from './apply/hook.js';
import type { Subscriber } from './deliveries/rules/repair-event.js';
import type { Findings } from './doctor/rules/finding.js';
import type { Needs } from './doctor/rules/needs.js';
import type { Expiring } from './retention.js';
import type { Fields } from './state/snapshots/fields.js';
import type { Reference } from './why/reference.js';
import type { SearchSection } from './why/search.js';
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
export interface Feature extends ConfigurableFeature {
  workers?: readonly WorkerDefinition[];
  preflights?: readonly PreflightDefinition[];
  /** Its workflows that are no loops, each with a file in `workflows/`, and their activities. */
  workflows?: Record<string, (services: Services) => object>;
  /** Added under `/api/v1`. */
  routes?: ((api: Api, parts: AdminParts) => void | Promise<void>)[];
  /** Whether a request that lacks the admin token may go on, by a token of the feature's own. */
  authorize?(request: FastifyRequest, parts: AdminParts): Promise<boolean>;
  pages?: ((site: Site, parts: AdminParts) => void)[];
  /** Entries of the dashboard's menu: each title with its path under `/dashboard`. */
  menu?: Record<string, string>;
  tiles?: Tile[];
  /** Lines for the overview, about what needs attention and is no problem of health, such as a pause. */
  notices?(parts: HealthParts): Promise<Content[]>;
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
  /** Where a problem or an alert is seen and fixed, by its subject up to the first colon. Each is given the other parts. */
  alertPages?: Record<string, (...parts: (string | undefined)[]) => string>;
  /** The tasks whose failures it counts with `Services.failures`. */
  backgroundTasks?: BackgroundTask[];
  /** Its part of `why`. Undefined if it has no row for what was asked about. */
  why?(inquiry: Inquiry, reference: Reference): Promise<Explanation | undefined>;
  /** Adds what it knows to another feature's answer. */
  extendWhy?(inquiry: Inquiry, answer: Explanation): Promise<void>;
  /** What it writes in the transaction that applies a batch of deliveries. */
  applyHook?(config: Config): BoundHook | undefined;
  /** Runs once in a worker process, before that applies its first delivery. */
  beforeApplying?(parts: HealthParts): Promise<void>;
  /** Whom it passes deliveries on to. */
  destinations?(config: Config): readonly Subscriber[];
  /** The hooks whose delivery logs it checks. */
  deliveryLogs?(config: Config): string[];
  /** What it needs of the App, for `doctor` and `app create`. `db` is left out where there is none. */
  needs?(config: Config, db?: Sql): Needs | Promise<Needs>;
  /** Its checks in `doctor`. They only read, and end within two of its steps. */
  doctor?(parts: DoctorParts): Promise<Findings>;
  /** Its sections on the page of search results. */
  search?: SearchSection[];
  /** What it adds to the page of a thing. `kind` is that of `why`. */
  describeSubject?(
    parts: HealthParts,
    subject: { kind: string; id: string },
    visit: Visit,
  ): Promise<SubjectDetails>;
  /** What it starts in a server process, before the admin API. It must need no service to be up. */
  listen?(parts: ListenParts): Promise<Listener>;
  /** The programs that `hookwarden up` runs beside Hookwarden. */
  startWithUp?(config: Config): string[];
  /** SQL that holds for a row of `github_workflow_runs` which it still needs, although the run has succeeded. */
  keepsRun?: string;
  /** The rows that `cleanup` deletes once they are old, by the name that a dry run shows. */
  expiring?: Record<string, Expiring>;
}

export interface Inquiry extends Pick<AdminParts, 'config' | 'db' | 'github'> {
  context: WhyContext;
}

export interface DoctorParts {
  config: Config;
  db: Database | undefined;
  /** Undefined without working credentials. `app` is GitHub's description of the App, or null for a token. */
  login: Promise<{ github: GitHub; app: Fields | null } | undefined>;
  /** What all features together need. */
  needs: Promise<Required<Needs>>;
}

export interface SubjectDetails {
  facts?: Record<string, Content>;
  timeline?: { at: Date; text: Content }[];
}

export interface ListenParts extends Pick<AdminParts, 'config' | 'db' | 'publisher' | 'log'> {
  /** For what this process counts. */
  registry: Registry;
}

export interface Listener {
  addresses: { webhookUrl?: string; relaySocket?: string | null };
  /** Finishes the open requests, and accepts no more. */
  close(): Promise<unknown>;
  /** Closes its connections, after that. */
  disconnect(): Promise<unknown>;
}

export const featuresOf = (config: Config) => config.features as readonly Feature[];

export const hooksOf = (config: Config) =>
  featuresOf(config).flatMap((feature) => feature.applyHook?.(config) ?? []);

export const describeSubject = (
  parts: HealthParts,
  subject: { kind: string; id: string },
  visit: Visit,
) =>
  Promise.all(
    featuresOf(parts.config).flatMap(
      (feature) => feature.describeSubject?.(parts, subject, visit) ?? [],
    ),
  );

export const destinationsOf = (config: Config) =>
  featuresOf(config).flatMap((feature) => feature.destinations?.(config) ?? []);

/** The first of these workers that gets a loop. */
export const firstPlanned = (config: Config, ...names: string[]) =>
  workersOf(featuresOf(config)).find(
    (worker) =>
      names.includes(worker.name) &&
      isPlanned(worker, config) &&
      (!worker.scope || config.settings.repositories.length > 0),
  )?.name;
