// Which folders git ignores. Git itself would answer from today's `.gitignore` files, and an action could hide its
// work by editing them, so the patterns are matched here, from the text that the checkpoint saved.

interface Pattern {
  readonly expression: RegExp
  readonly ignores: boolean
}

/** The ignore files that apply in a folder, the nearest first. `undefined` stands for a place outside any repository. */
export type Ignores = ReadonlyArray<(path: string) => boolean | undefined>

const classes: Readonly<Record<string, string>> = {
  alnum: "a-zA-Z0-9",
  alpha: "a-zA-Z",
  digit: "0-9",
  lower: "a-z",
  upper: "A-Z",
  xdigit: "0-9a-fA-F"
}

const token = /(?<=^|\/)\*\*\/|(?<=\/)\*\*$|\*+|\\.|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|./gs

const literally = (character: string): string => character.replace(/[^\w/]/, "\\$&")

const translate = (piece: string, index: number, glob: string): string => {
  if (piece === "**/") return "(?:.*/)?"
  if (piece === "**" && index + 2 === glob.length && glob[index - 1] === "/") return ".+"
  if (piece.startsWith("*")) return "[^/]*"
  if (piece === "?") return "[^/]"
  if (piece.length === 1 || piece.startsWith("\\")) return literally(piece.at(-1)!)
  const members = piece.slice(1, -1).replace(/\[:(\w+):\]/g, (_, name: string) => classes[name] ?? "")
  return `(?!/)[${members.replace(/^!/, "^").replace(/^(\^?)\]/, "$1\\]")}]`
}

const readPattern = (line: string): Array<Pattern> => {
  const trimmed = line.replace(/(?<!\\) +$/, "")
  if (trimmed === "" || trimmed.startsWith("#")) return []
  const glob = trimmed.replace(/^!/, "").replace(/\/$/, "")
  const start = glob.includes("/") ? "^" : "(?:^|/)"
  try {
    const expression = new RegExp(`${start}${glob.replace(/^\//, "").replace(token, translate)}$`, "s")
    return [{ expression, ignores: !trimmed.startsWith("!") }]
  } catch {
    // A malformed pattern, such as a range that runs backwards, ignores nothing here, so more is covered.
    return []
  }
}

/** Adds one ignore file. `locate` gives a root-relative path as seen from that file's folder. */
export const withIgnoreFile = (outer: Ignores, text: string, locate: (path: string) => string): Ignores => {
  const lines = text.replace(/^\xEF\xBB\xBF/, "").split(/\r?\n/)
  const lastFirst = lines.flatMap(readPattern).reverse()
  if (lastFirst.length === 0) return outer
  // Most folders match no pattern, which one joined expression finds out fastest.
  const any = new RegExp(lastFirst.map(({ expression }) => expression.source).join("|"), "s")
  const decide = (path: string): boolean | undefined => {
    const local = locate(path)
    return any.test(local) ? lastFirst.find(({ expression }) => expression.test(local))?.ignores : undefined
  }
  return [decide, ...outer]
}

export const ignoresFolder = (ignores: Ignores, path: string): boolean => {
  for (const decide of ignores) {
    const answer = decide(path)
    if (answer !== undefined) return answer
  }
  return false
}
