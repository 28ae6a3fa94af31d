export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const rounded = (value) => Number(value.toFixed(2));

export async function milliseconds(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of `measure()` over `baseline()`. They take turns, so that both meet the same noise. */
export async function ratio(measure, baseline, { rounds = 5, seconds = 0 } = {}) {
  const ratios = [];
  for (const end = Date.now() + seconds * 1000; ratios.length < rounds || Date.now() < end; ) {
    ratios.push((await measure()) / (await baseline()));
  }
  return rounded(median(ratios));
}

export const latency = (client, text) => () => milliseconds(() => client.query(text));
