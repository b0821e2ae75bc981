import { hash } from "node:crypto";

export type Random = ReturnType<typeof seeded>;

/** Each actor draws from a stream of its own, so what it chooses does not depend on how the others are timed. */
export function seeded(seed: number, stream: string) {
  let draws = 0;
  const fraction = () => hash("sha256", `${seed} ${stream} ${draws++}`, "buffer").readUInt32BE() / 2 ** 32;
  const below = (limit: number) => Math.floor(fraction() * limit);
  return {
    below,
    chance: (odds: number) => fraction() < odds,
    pick: <T>(items: readonly T[]) => items[below(items.length)] as T,
    shuffle: <T>(items: readonly T[]) =>
      items
        .map((item) => ({ item, key: fraction() }))
        .sort((a, b) => a.key - b.key)
        .map(({ item }) => item),
  };
}
