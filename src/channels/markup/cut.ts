let segmenters: Intl.Segmenter[] | undefined;

/**
 * Cuts text into parts that join to the original: after a line if it can, else after a word, else between graphemes,
 * and never inside a surrogate pair. The first part may be given less room than the rest.
 */
export function cutText(text: string, maxChars: number, firstChars = maxChars): string[] {
  const parts: string[] = [];
  for (let start = 0; start < text.length; ) {
    const room = Math.max(2, start === 0 ? firstChars : maxChars);
    const end = text.length - start <= room ? text.length : start + bestCut(text.slice(start, start + room + 2), room);
    parts.push(text.slice(start, end));
    start = end;
  }
  return parts;
}

/** `cutText`, with the room given as shares of the text. */
export function cutShares(text: string, share: number, firstShare: number): string[] {
  return cutText(text, Math.floor(text.length * share), Math.floor(text.length * firstShare));
}

function bestCut(window: string, room: number): number {
  for (const separator of ["\n", " "]) {
    const after = window.lastIndexOf(separator, room - 1) + 1;
    if (after > room / 2) return after;
  }
  segmenters ??= (["word", "grapheme"] as const).map((granularity) => new Intl.Segmenter("en", { granularity }));
  for (const segmenter of segmenters) {
    const boundary = segmenter.segment(window).containing(room)?.index ?? 0;
    if (boundary > room / 2) return boundary;
  }
  return window.slice(0, room).isWellFormed() ? room : room - 1;
}

/** How much one message holds, and how the platform counts. */
interface Packing<T> {
  limit: number;
  /** What an item uses of the limit, with whatever separates it from the next. */
  size(item: T): number;
  /** Cuts an item into parts that are each about `share` of the whole, the first about `firstShare`. */
  cut(item: T, share: number, firstShare: number): T[];
  /** Another form for an item that cannot be cut as it is, if there is one. */
  loosen?(item: T): T[] | undefined;
}

/**
 * Fills pieces in order. An item is cut only if it would not fit in a piece of its own, and its parts never share
 * a piece, where a separator would come between them.
 */
export function pack<T>(items: T[], packing: Packing<T>): T[][] {
  const { limit } = packing;
  const pieces: T[][] = [];
  let room = 0;

  const cutToFit = (item: T, size: number): T[] => {
    const first = room > limit / 4 ? room : limit;
    const cut = (scale: number): T[] => packing.cut(item, (scale * limit) / size, (scale * first) / size);
    // Size is not spread evenly through an item. Aiming lower after a near miss avoids a trail of tiny pieces.
    const parts = cut(0.95);
    const excess = parts.reduce((most, part) => Math.max(most, packing.size(part) / limit), 0);
    return excess > 1 && excess < 2 ? cut(0.9 / excess) : parts;
  };

  const add = (item: T): void => {
    const size = packing.size(item);
    if (size > limit) {
      const parts = cutToFit(item, size);
      if (parts.length > 1) {
        return parts.forEach((part, index) => {
          if (index > 0) room = -1;
          add(part);
        });
      }
      const loose = packing.loosen?.(item);
      if (loose) return loose.forEach(add);
    }
    if (size > room || pieces.length === 0) {
      pieces.push([]);
      room = limit;
    }
    pieces.at(-1)?.push(item);
    room -= size;
  };

  items.forEach(add);
  return pieces;
}
