import type { BotWriterSteps } from '../activities/bot-writer.js';
import { loop } from './loop.js';

export const botWriter = loop<BotWriterSteps>('bot-writer', async ({ steps, window }) => ({
  event: 'wishes_written',
  ...(await window(steps.writeWishes)),
}));
