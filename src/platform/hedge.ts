import { ClassedError, classifyError, describeError } from './errors.js';

/**
 * Starts the first attempt, and each next one when those before it have failed or have taken
 * `hedgeAfterMs`. A slow attempt keeps running and may still win, so all must be safe to repeat.
 */
export function firstSuccess<T>(attempts: (() => Promise<T>)[], hedgeAfterMs: number): Promise<T> {
  return new Promise((resolve, reject) => {
    const waiting = [...attempts];
    const errors: unknown[] = [];
    let timer: NodeJS.Timeout | undefined;

    function startNext(): void {
      clearTimeout(timer);
      const attempt = waiting.shift();
      if (!attempt) return;
      if (waiting.length > 0) timer = setTimeout(startNext, hedgeAfterMs);
      attempt().then(
        (value) => {
          waiting.length = 0;
          clearTimeout(timer);
          resolve(value);
        },
        (error: unknown) => {
          if (errors.push(error) === attempts.length) reject(joinErrors(errors));
          else startNext();
        },
      );
    }
    startNext();
  });
}

export function joinErrors(errors: unknown[]): Error {
  const message = errors.map(describeError).join('; ');
  return new ClassedError(classifyError(errors[0]).errorClass, message);
}
