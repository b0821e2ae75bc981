let graphemes: Intl.Segmenter | undefined;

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

function bestCut(window: string, room: number): number {
  for (const separator of ["\n", " "]) {
    const after = window.lastIndexOf(separator, room - 1) + 1;
    if (after > room / 2) return after;
  }
  graphemes ??= new Intl.Segmenter();
  const boundary = graphemes.segment(window).containing(room)?.index;
  return boundary || (window.slice(0, room).isWellFormed() ? room : room - 1);
}

/** How much one message holds, and how the platform counts. */
export interface Budget<T> {
  limit: number;
  /** What an item uses of the limit, with whatever separates it from the next. */
  size(item: T): number;
  /** Cuts an item into smaller ones: each about `share` of the whole, and the first about `firstShare`. */
  cut(item: T, share: number, firstShare: number): T[];
}

/** Fills pieces in order. An item is cut only if it would not fit in a piece of its own. */
export function pack<T>(items: T[], budget: Budget<T>): T[][] {
  const pieces: T[][] = [];
  let room = 0;
  const add = (item: T): void => {
    const size = budget.size(item);
    if (size > budget.limit) {
      // Sizes are not spread evenly through an item, so aim a little low. A part that is still too big is cut again.
      const first = room > budget.limit / 4 ? room : budget.limit;
      const parts = budget.cut(item, (0.95 * budget.limit) / size, (0.95 * first) / size);
      if (parts[0] !== item) return parts.forEach(add);
    }
    if (size > room || pieces.length === 0) {
      pieces.push([]);
      room = budget.limit;
    }
    pieces.at(-1)?.push(item);
    room -= size;
  };
  items.forEach(add);
  return pieces;
}
