import type {
  DestinationAction,
  DestinationItem,
  DestinationTest,
} from '../../../contracts/destinations.js';
import { counted } from '../../../platform/text/counted.js';

export function describeAction(
  action: DestinationAction,
  { name, paused, backlog }: DestinationItem,
): string {
  const forwards = counted(backlog, 'forward');
  if (action === 'pause')
    return `${name} is paused, with ${forwards} pending. Posts under way end first.`;
  if (action === 'rebind')
    return `${name} gets the events of the repositories that have its names now.`;
  if (action === 'resume') return `${name} is resumed, with ${forwards} pending.`;
  return `${name} has ${forwards} due now${paused ? ', but it is paused. Resume it to post them' : ''}.`;
}

export function describeTest(
  name: string,
  { result, durationMs, likelyCause }: DestinationTest,
): string {
  return `After ${durationMs} ms, ${name} ${result}.${likelyCause === null ? '' : ` ${likelyCause}`}`;
}
