/** A label that a bot lists. `name` is in lower case. */
export interface ListedLabel {
  bot: string;
  name: string;
  isAdded: boolean;
  isSent: boolean;
}

export interface LabelFacts {
  labels: string[];
  /** Our writes whose events have not come, such as `labeled hold`. An older event may yet undo them in `labels`. */
  expected: string[];
}

const has = ({ labels }: LabelFacts, name: string) =>
  labels.some((label) => label.toLowerCase() === name);
export const isSurelyOn = (facts: LabelFacts, name: string) =>
  has(facts, name) && !facts.expected.includes(`unlabeled ${name}`);
export const isSurelyOff = (facts: LabelFacts, name: string) =>
  !has(facts, name) && !facts.expected.includes(`labeled ${name}`);

/**
 * `adopt` are newly listed and already there, `drop` are no longer listed, and `remove` are those of them
 * to take off. One that the bot has listed before is not added again, since somebody has taken it off.
 */
export function diffLabels(
  bot: string,
  wanted: string[],
  listed: ListedLabel[],
  facts: LabelFacts,
) {
  const own = new Map(listed.filter((it) => it.bot === bot).map((it) => [it.name, it]));
  const byName = new Map(wanted.map((label) => [label.toLowerCase(), label]));
  const fresh = [...byName].filter(([name]) => own.get(name)?.isSent !== true);
  const drop = [...own.values()].filter(({ name }) => !byName.has(name));
  const isWantedByOthers = (name: string) =>
    listed.some((it) => it.bot !== bot && it.name === name);
  return {
    add: fresh.filter(([name]) => !isSurelyOn(facts, name)).map(([, label]) => label),
    adopt: fresh.filter(([name]) => isSurelyOn(facts, name)).map(([name]) => name),
    drop: drop.map(({ name }) => name),
    remove: drop.flatMap(({ name, isAdded }) =>
      isAdded && !isWantedByOthers(name) && !isSurelyOff(facts, name) ? name : [],
    ),
  };
}
