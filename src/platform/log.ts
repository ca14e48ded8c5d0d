import { destination, pino, stdTimeFunctions, type DestinationStream, type Logger } from 'pino';
import { describeError } from './errors.js';

export type { Logger };

/** JSON lines on standard error, which leaves standard output to a command's result. */
export function createLogger(
  level: string,
  stream: DestinationStream = destination({ fd: 2, sync: true }),
): Logger {
  return pino(
    {
      level,
      base: { pid: process.pid },
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Drivers hang rows, parameters and request headers on their errors. Only the message is logged.
      serializers: { err: describeError },
    },
    stream,
  );
}
