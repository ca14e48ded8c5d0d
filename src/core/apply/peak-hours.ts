export const WEEKDAYS = [
  'sunday',
  'monday',
  'tuesday',
  'wednesday',
  'thursday',
  'friday',
  'saturday',
] as const;

export interface PeakHours {
  days: (typeof WEEKDAYS)[number][];
  /** `HH:MM` in UTC, included. */
  from: string;
  /** `HH:MM` in UTC, left out. */
  to: string;
}

export function isPeakHour({ days, from, to }: PeakHours, at: Date): boolean {
  const clock = at.toISOString().slice('yyyy-mm-ddT'.length, 'yyyy-mm-ddThh:mm'.length);
  return (
    days.some((day) => WEEKDAYS.indexOf(day) === at.getUTCDay()) && from <= clock && clock < to
  );
}
