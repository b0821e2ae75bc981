export function charsetOf(mediaType = ""): string | undefined {
  return /;\s*charset="?([\w-]+)/i.exec(mediaType)?.[1];
}
