import { ensure } from "../core/fault.js"

interface SearchArguments {
  readonly query: string
  readonly json: boolean
  readonly limit: number
}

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

const defaultLimit = 20

const readLimit = (value = ""): number => {
  ensure(/^[1-9]\d*$/.test(value) && Number.isSafeInteger(Number(value)), usage)
  return Number(value)
}

export const readArguments = ([verb, ...rest]: ReadonlyArray<string>): SearchArguments => {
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
  return { query: words.join(" "), json, limit: limit ?? defaultLimit }
}
