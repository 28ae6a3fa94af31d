export type ErrorKind = 'invalid' | 'not-found' | 'conflict' | 'too-large' | 'unavailable';

/** A failure that the user can mend. It is shown as its message and remedy, never as a stack trace. */
export class CowproxyError extends Error {
  override readonly name = 'CowproxyError';

  constructor(
    readonly kind: ErrorKind,
    message: string,
    readonly remedy: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
