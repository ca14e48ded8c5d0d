import { z } from 'zod';
import { withToken } from '../../../contracts/claims.js';
import { readAction, READS, type ReadInput, type ReadName } from '../../../contracts/reads.js';
import { whyUnable } from '../../../contracts/subjects.js';
import type { AdminParts } from '../../../core/feature.js';
import type { Api } from '../../../platform/http/api.js';
import { Problem } from '../../../platform/http/problem.js';
import { recordRead } from '../calls/record-read.js';
import { explaining, onClaim, UNKNOWN_REPOSITORY, whileLeased } from '../queue/claim-route.js';
import { digestOf, readKey } from '../queue/rules/given.js';
import type { Held, LeasedRow } from '../queue/store/claims.js';
import { noteProblem, noteRead } from '../queue/store/leases.js';
import { KINDS } from '../subjects/kinds.js';
import { findSubject } from '../subjects/subject.js';
import { SubjectProblem } from './read.js';
import { makeRead } from './reads.js';

const FIX = "Check with `hookwarden doctor` that Hookwarden's credentials may read that.";

export function botReadRoutes(api: Api, parts: AdminParts): void {
  const { db } = parts;

  async function read(held: Held, row: LeasedRow, name: ReadName, input: ReadInput<ReadName>) {
    const kind = KINDS[row.kind];
    const unable = whyUnable(row.kind, 'reads', name);
    if (unable !== undefined) throw new Problem(422, unable);
    const stored = await findSubject(db, kind, { kind: row.kind, id: held.id });
    if (!stored) throw new Problem(422, UNKNOWN_REPOSITORY);
    // What it reads must fit the state that it was given.
    const subject = { ...stored, headSha: row.given?.headSha ?? stored.headSha };
    const bot = { name: held.name, permissions: row.permissions };
    try {
      const value = await makeRead(
        { ...parts, repository: subject, subject, bot, isSweep: !row.isFresh, isForced: false },
        name,
        input,
      );
      await noteRead(db, held, readKey(name, input), digestOf(value));
      return value;
    } catch (error) {
      await noteRead(db, held, readKey(name, input), null);
      if (!(error instanceof SubjectProblem)) return explaining(FIX)(error);
      await noteProblem(db, held, error);
      throw new Problem(422, error.message);
    }
  }

  for (const name of Object.keys(READS) as ReadName[]) {
    const { summary, input, output } = READS[name];
    onClaim(
      api,
      readAction(name),
      summary,
      [withToken.extend(input.shape), z.object({ value: output })],
      (held, body) =>
        whileLeased(db, held, async (row) => {
          const asked = { name, input: input.parse(body) };
          return { value: await recordRead(db, held, asked, read(held, row, name, asked.input)) };
        }),
    );
  }
}
