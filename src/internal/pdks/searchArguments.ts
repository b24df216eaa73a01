// Converts between a search and the arguments of `pdks memory search`.
import { ensure } from "../core/fault.js"
import type { Search } from "../core/request.js"

export const printSearchArguments = ({ query, limit }: Search): Array<string> => [
  "memory",
  "search",
  // pdks has no `--` terminator, but a leading space keeps a query from being read as a flag.
  query.startsWith("--") ? ` ${query}` : query,
  "--json",
  ...(limit === undefined ? [] : ["--limit", String(limit)])
]

const usage = `usage: ${[
  "search <query…> [--json] [--limit <n>]",
  "show <id> [--json]",
  "obligations <key> [--json]",
  "supersession <doc> [--json]",
  "lint [--json]",
  "stats [--json]",
  "usage [--json]"
]
  .map((verb) => `pdks memory ${verb}`)
  .join(" | ")}`

const readLimit = (value = ""): number => {
  ensure(/^[1-9]\d*$/.test(value) && Number.isSafeInteger(Number(value)), usage)
  return Number(value)
}

/** Reads the arguments that follow `memory`. */
export const readSearchArguments = ([verb, ...rest]: ReadonlyArray<string>): Search & { readonly json: boolean } => {
  ensure(verb === "search", usage)
  const words: Array<string> = []
  let json = false
  let limit: number | undefined
  const remaining = rest.values()
  for (const argument of remaining) {
    if (argument === "--json") {
      json = true
    } else if (argument === "--limit" && limit === undefined) {
      limit = readLimit(remaining.next().value)
    } else {
      ensure(!argument.startsWith("--"), usage)
      words.push(argument)
    }
  }
  ensure(words.length > 0, usage)
  return { query: words.join(" "), json, limit }
}
