const escapes: Readonly<Record<string, string>> = { t: "\t", n: "\n", r: "\r" }

/** Undoes git's C-style quoting, whose octal escapes are bytes of UTF-8. */
export const unquote = (path: string): string => {
  if (!path.startsWith('"')) return path
  const bytes = Buffer.from(path.slice(1, -1))
    .toString("latin1")
    .replace(/\\(?:([0-7]{3})|(.)[\x80-\xbf]*|$)/gs, (_, octal: string | undefined, other: string | undefined = "") =>
      octal === undefined ? (escapes[other] ?? other) : String.fromCharCode(parseInt(octal, 8) % 256)
    )
  return Buffer.from(bytes, "latin1").toString()
}

const withoutPrefix = (path: string, prefix: string): string => (path.startsWith(prefix) ? path.slice(2) : path)

/** The path of a `---` or `+++` line; `null` for `/dev/null`. */
export const sidePath = (rest: string, prefix: "a/" | "b/"): string | null => {
  const path = rest.startsWith('"') ? unquote(rest.slice(0, rest.lastIndexOf('"') + 1)) : rest.split("\t", 1)[0]!
  return path === "/dev/null" ? null : withoutPrefix(path, prefix)
}

const headerGap = (rest: string): number => {
  if (rest.startsWith('"')) return rest.includes('" "') ? rest.indexOf('" "') + 1 : -1
  // Both names are usually the same, so a space in the very middle divides them even if they hold spaces.
  const middle = (rest.length - 1) / 2
  return middle >= 1 && rest[middle] === " " ? middle : rest.indexOf(" ")
}

/** The two paths of a `diff --git` line, if it is readable. */
export const headerPaths = (rest: string): readonly [string, string] | undefined => {
  const gap = headerGap(rest)
  if (gap < 0) return undefined
  return [withoutPrefix(unquote(rest.slice(0, gap)), "a/"), withoutPrefix(unquote(rest.slice(gap + 1)), "b/")]
}
