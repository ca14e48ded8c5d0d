// A build's interface is a list of facts. Each has a `name`, such as `flag hookwarden status --json`,
// and may have more. One name may have many facts:
//   takes, gives   a kind of value, such as `string` or `null`, that a user may pass or may be handed
//   default        what holds if the user leaves it out
//   choiceOf       the name of what may have this value
//   requiredIn     the name of what cannot be used without it

function byName(facts) {
  const merged = new Map();
  for (const fact of facts) {
    const { name } = fact;
    if (!merged.has(name))
      merged.set(name, {
        takes: new Set(),
        gives: new Set(),
        default: new Set(),
        requiredIn: new Set(),
        choiceOf: new Set(),
      });
    for (const [key, values] of Object.entries(merged.get(name))) {
      const value = fact[key];
      if (value === undefined) continue;
      values.add(key === 'default' ? JSON.stringify(value) : value);
    }
  }
  return merged;
}

const covers = (kinds, kind) =>
  kinds.has(kind) || kinds.has('anything') || (kind === 'integer' && kinds.has('number'));
const beyond = (kinds, others) => [...kinds].filter((kind) => !covers(others, kind));
const listed = (values) => [...values].sort().join(', ') || 'nothing';

/** What a program that relies on the facts `before` would meet with `after`, each in a sentence. */
export function breakingChanges(before, after) {
  const [old, now] = [byName(before), byName(after)];
  const changes = [...old].flatMap(([name, was]) => {
    const is = now.get(name);
    const isStillTaken = [...was.choiceOf].some((whole) => now.get(whole)?.takes.has('any string'));
    if (!is) return isStillTaken ? [] : `${name} is gone`;
    return [
      ...beyond(was.takes, is.takes).map((kind) => `${name} no longer takes ${kind}`),
      ...(was.gives.size > 0 ? beyond(is.gives, was.gives) : []).map(
        (kind) => `${name} now gives ${kind}`,
      ),
      ...(was.default.size > 0 && listed(was.default) !== listed(is.default)
        ? [`${name} defaults to ${listed(is.default)}, and not ${listed(was.default)}`]
        : []),
    ];
  });
  const required = [...now].filter(([name, { requiredIn }]) =>
    [...requiredIn].some((whole) => old.has(whole) && !old.get(name)?.requiredIn.has(whole)),
  );
  return [...changes, ...required.map(([name]) => `${name} is now required`)];
}
