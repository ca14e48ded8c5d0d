import { explanation, type Explanation } from '../core/why/explanation.js';
import { one } from './answers.js';
import type { Request } from './request.js';

/** Takes `owner/repo#123`, a URL or a GUID. A thing that is not known has the kind `unknown`. */
export type Why = (thing: string) => Promise<Explanation>;

export function why(request: Request): Why {
  return (thing) => request({ path: ['why'], query: { thing }, read: one(explanation) });
}
