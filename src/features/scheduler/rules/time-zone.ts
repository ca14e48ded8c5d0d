import { IANAZone } from 'luxon';
import { closestWord } from '../../../platform/text/suggest.js';

/** Node also takes offsets, and abbreviations that IANA has not: to it, BST is Bangladesh. */
const NOT_IANA = /^[^a-z]|^(?!UTC|UCT|GMT|[CEMW]ET|[EHM]ST|PRC|RO[CK])[a-z]{3}$/i;

export function isTimeZone(name: string): boolean {
  return !NOT_IANA.test(name) && IANAZone.create(name).isValid;
}

/** The zone that was most likely meant by a misspelled name, or by a city alone. */
export function closestTimeZone(typed: string): string | undefined {
  const cityOf = (name: string) => name.slice(name.lastIndexOf('/') + 1);
  // An abbreviation is a few letters away from many short names, and means none of them.
  if (!/^[a-z_ -]{4,}$/i.test(cityOf(typed))) return undefined;
  // Node's list has no US/Eastern, and has Asia/Kolkata only by its old name.
  const unlisted = ['US', 'Asia', 'Europe'].map((area) => `${area}/${cityOf(typed)}`);
  const zones = [...Intl.supportedValuesOf('timeZone'), ...unlisted.filter(isTimeZone)];
  const city = closestWord(cityOf(typed), zones.map(cityOf));
  return zones.find((name) => cityOf(name) === city) ?? closestWord(typed, zones);
}
