// Dates as people write them.

const MONTHS = 'january february march april may june july august september october november december'.split(' ');

/** Whether the text names the day, which is given as YYYY-MM-DD. It may leave out the year, but not give another. */
export function spellsDate(text: string, date: string): boolean {
  const [year, month = 0, day] = date.split('-').map(Number);
  const name = MONTHS[month - 1];
  if (!name || !year || !day) return false;
  const [d, m, y] = [`0?${day}`, `0?${month}`, `(?:${year}|${String(year).slice(2)})`];
  const named = `(?:${name}|${name.slice(0, 3)}t?\\b\\.?)`;
  const nth = `${d}(?:st|nd|rd|th|\\.)?`;
  const spellings = [
    `${year}[-/.]${m}[-/.]${d}`,
    `${d}[-/.]${m}[-/.]${y}`,
    `${m}/${d}/${y}`,
    `(?:${nth}(?: of)?[ -]${named}|${named} (?:the )?${nth})(?:,?[ -]${year}|(?!\\w*,?[ -]\\d{4}))`,
  ];
  return new RegExp(`(?<![\\p{L}\\d])(?:${spellings.join('|')})(?!\\d)`, 'iu').test(text.replace(/\s+/g, ' '));
}
