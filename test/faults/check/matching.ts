/**
 * Gives the items that are left when each reason explains at most one item, and as many are explained as can be.
 * An item that took a reason gives it up if it has another, so the order of the items makes no difference to how many.
 */
export function unexplained<T>(items: T[], reasons: ((item: T) => boolean)[]): T[] {
  const fitting = new Map(items.map((item) => [item, reasons.filter((fits) => fits(item))]));
  const takers = new Map<unknown, T>();
  function explain(item: T, tried: Set<unknown>): boolean {
    return (fitting.get(item) ?? []).some((reason) => {
      if (tried.has(reason)) return false;
      tried.add(reason);
      const taker = takers.get(reason);
      if (taker !== undefined && !explain(taker, tried)) return false;
      takers.set(reason, item);
      return true;
    });
  }
  return items.filter((item) => !explain(item, new Set()));
}
