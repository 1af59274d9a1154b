/**
 * From the lowest rank to the highest. Ranks compare part by part, false is below true, and equals keep their order.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => (number | boolean)[]} rank
 */
export function ranked(items, rank) {
  const pairs = items.map((item) => ({ item, parts: rank(item).map(Number) }));
  pairs.sort((a, b) => a.parts.map((part, index) => part - b.parts[index]).find(Boolean) ?? 0);
  return pairs.map(({ item }) => item);
}
