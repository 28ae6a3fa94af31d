export interface Closable {
  close(): Promise<void>;
}

type Defer = (close: () => Promise<unknown>) => void;

/**
 * Starts something that is made of parts. `start` defers the closing of each part as it opens it. They are closed in the
 * reverse order: at once if `start` fails, and otherwise by the first call of `close`.
 */
export async function assemble<T>(start: (defer: Defer) => Promise<T>): Promise<T & Closable> {
  const closers: (() => Promise<unknown>)[] = [];
  let closing: Promise<void> | undefined;
  const closeAll = async (): Promise<void> => {
    for (const close of closers.toReversed()) await close();
  };
  try {
    const whole = await start((close) => closers.push(close));
    return { ...whole, close: () => (closing ??= closeAll()) };
  } catch (error) {
    await closeAll();
    throw error;
  }
}
