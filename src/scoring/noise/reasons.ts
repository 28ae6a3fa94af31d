/** Why a difference does not count. Each completes "It is forgiven as ...". */
export const NOISE = {
  now: 'the time of the write',
  offset: 'a time that lies equally far from each write',
  stamp: 'a time that the app moves when it saves a row',
  drawn: 'a value that the app draws',
  'new-key': 'the key of the same new row',
  spelling: 'another spelling of the same text',
  rounding: 'the last digits of a float',
  'last-editor': 'who saved the row last',
  'save-counter': 'a count of saves',
  'next-number': 'the next number or position under its parent',
  visit: 'a note of what the user looked at',
  'sign-in': 'a trace of signing in',
  blank: 'a field that a form saved as empty text where it was NULL',
  'soft-deleted': 'part of a row that was made and then soft-deleted',
  'remade-link': 'a link that was deleted and made again as it was',
  history: 'history that only echoes another write',
  subscription: "an author's subscription to their new row",
  rule: 'a value that a rule accepts',
  model: "right in a model's opinion",
} as const;

export type NoiseReason = keyof typeof NOISE;
