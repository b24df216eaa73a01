// Finds the names of secret files in a text.

export const mentionsSecret = (text: string, isSecret: (path: string) => boolean): boolean => {
  const words = text.split(/[\s"'`<>|&;()=:,]+/)
  const inQuotes = Array.from(text.matchAll(/"([^"\n]*)"|'([^'\n]*)'/g), ([, double, single]) => (double ?? single)!)
  const withEscapes = text.includes("\\ ")
    ? text.split(/(?<!\\)[\s<>|&;]+/).map((word) => word.replaceAll("\\", ""))
    : []
  return [...new Set([...words, ...inQuotes, ...withEscapes])].some(isSecret)
}

/** The parts of a command that name a file to which it writes text of its own. */
const writing = />[>|]?\s*(?:"[^"\n]*"|'[^'\n]*'|\S+)|\b(?:tee|sed|perl)\s.*/g

export const writesIntoSecret = (command: string, isSecret: (path: string) => boolean): boolean =>
  mentionsSecret(command.match(writing)?.join("\n") ?? "", isSecret)
