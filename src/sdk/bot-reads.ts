import {
  READS,
  type ChangedFile,
  type Comment,
  type Mergeability,
  type Permission,
  type PullRequestCommit,
  type ReadInput,
  type ReadName,
  type ReadOutput,
} from '../contracts/reads.js';
import { UsageError } from '../platform/errors.js';

/** The part of https://standardschema.dev that is used. Zod, Valibot and ArkType have it. */
export interface StandardSchema<Output> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Validated<Output> | Promise<Validated<Output>>;
  };
}

type Validated<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | {
      readonly issues: readonly {
        readonly message: string;
        readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
      }[];
    };

/** The server makes these, and all bots share its cache. */
export interface BotReads {
  files: () => Promise<ChangedFile[]>;
  /** Oldest first. */
  commits: () => Promise<PullRequestCommit[]>;
  /** Oldest first. */
  comments: () => Promise<Comment[]>;
  /**
   * `.github/<name>` on the default branch, or else in the owner's `.github` repository, as YAML or JSON.
   * Undefined if there is none. It throws for one that is broken or cannot be read.
   */
  config: <Output = unknown>(
    name: string,
    schema?: StandardSchema<Output>,
  ) => Promise<Output | undefined>;
  permission: (login: string) => Promise<Permission>;
  /** `team` is the slug of a team of the repository's owner. */
  isMember: (team: string, login: string) => Promise<boolean>;
  /** What is not known is null. */
  mergeability: () => Promise<Mergeability>;
}

export type Reader = <Name extends ReadName>(
  name: Name,
  input: ReadInput<Name>,
) => Promise<ReadOutput<Name>>;

export function createReads(given: Reader): BotReads {
  const read: Reader = async (name, input) => {
    const [issue] = READS[name].input.safeParse(input).error?.issues ?? [];
    if (issue)
      throw new UsageError(`${name}() cannot use its ${issue.path.join('.')}: ${issue.message}.`);
    return given(name, input);
  };
  return {
    files: () => read('files', {}),
    commits: () => read('commits', {}),
    comments: () => read('comments', {}),
    permission: (login) => read('permission', { login }),
    isMember: (team, login) => read('isMember', { team, login }),
    mergeability: () => read('mergeability', {}),
    async config<Output>(name: string, schema?: StandardSchema<Output>) {
      const value = await read('config', { name });
      if (value === undefined || !schema) return value as Output | undefined;
      const result = await schema['~standard'].validate(value);
      if (!result.issues) return result.value;
      const { message = 'is not valid', path = [] } = result.issues[0] ?? {};
      const keys = path
        .map((part) => (typeof part === 'object' ? part.key : part))
        .map((key) => (typeof key === 'number' ? key : String(key)));
      // The server knows the line, and holds the mistake against the repository and not the bot.
      await read('config', { name, mistake: { path: keys, message } });
      throw new Error(`.github/${name}: ${[...keys, message].join(': ')}`);
    },
  };
}
