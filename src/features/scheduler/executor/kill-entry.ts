// A command's wrapper runs this with its own pid, once its executor has died.

import { followStarted } from './started.js';

followStarted(Number(process.argv[2])).signal('SIGKILL');
