/** A string goes to `sh -c`. A list is run as it is. */
export type Command = string | string[];

export type Rule =
  | { kind: 'every_minutes'; minutes: number }
  | { kind: 'every'; unit: 'minute' | 'hour' | 'day' }
  | { kind: 'daily_at'; hour: number; minute: number }
  | { kind: 'cron'; expression: string };

export interface Task {
  id: string;
  command: Command;
  timeoutMs: number;
  /** The ping URL of the task's own check. */
  healthcheck: string | null;
  rule: Rule;
  /** An IANA name. */
  timezone: string;
}

export type Timing = Pick<Task, 'rule' | 'timezone'>;

export function describeRule({ rule, timezone }: Timing): string {
  const pad = (value: number) => String(value).padStart(2, '0');
  switch (rule.kind) {
    case 'every_minutes':
      return rule.minutes === 1 ? 'every minute' : `every ${rule.minutes} minutes`;
    case 'every':
      return rule.unit === 'minute' ? 'every minute' : `every ${rule.unit} (${timezone})`;
    case 'cron':
      return `cron ${rule.expression} (${timezone})`;
    case 'daily_at':
      return `daily at ${pad(rule.hour)}:${pad(rule.minute)} (${timezone})`;
  }
}
