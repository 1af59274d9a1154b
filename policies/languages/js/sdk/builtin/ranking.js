/**
 * From the lowest rank to the highest. Ranks compare part by part, false is below true, and equals keep their order.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => (number | boolean)[]} rank
 */
export function ranked(items, rank) {
  const pairs = items.map((item) => ({ item, parts: rank(item).map(Number) }));
  pairs.sort((a, b) => compare(a.parts, b.parts));
  return pairs.map(({ item }) => item);
}

/** By the first part that differs. @param {number[]} a @param {number[]} b */
function compare(a, b) {
  for (const [index, part] of a.entries()) {
    if (part !== b[index]) {
      return part - b[index];
    }
  }
  return 0;
}
