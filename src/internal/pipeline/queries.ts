// The built-in capabilities that change nothing.
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { checkChangeSet } from "../../Covenant.js"
import * as Git from "../../Git.js"
import { memorySearch } from "../../Memory.js"
import { asBytes } from "../workspace/git/run.js"
import { type Operation, warnOf } from "./capability.js"

const byteChars = (data: string | Uint8Array): string => Buffer.from(data).toString("latin1")

/** Quotes a name as git does in a header by default. The `Git` module never changes that default. */
const asHeaderName = (name: string): string => {
  const escaped = byteChars(name).replace(/[^ -~]|["\\]/g, (char) => {
    const letter = 'abtnvfr"\\'['\x07\b\t\n\v\f\r"\\'.indexOf(char)]
    return `\\${letter ?? char.charCodeAt(0).toString(8).padStart(3, "0")}`
  })
  return escaped === name ? name : `"${escaped}"`
}

// Removes one file's block from a diff. Content lines start with a sign or a space, so none can be mistaken for a
// header.
const withoutFile = (diff: Uint8Array, name: string): Uint8Array => {
  const header = `diff --git ${asHeaderName(`a/${name}`)} ${asHeaderName(`b/${name}`)}\n`
  const sections = byteChars(diff).split(/(?<=\n)(?=diff --git )/)
  return asBytes(sections.filter((section) => !section.startsWith(header)).join(""))
}

export const changesCheck: Operation = {
  name: "changes.check",
  description: "Judges the working tree against HEAD, untracked files included.",
  results: ["verdict", "advisories"],
  safeToRepeat: true,
  prepare: Effect.fnUntraced(function* ({ options, log }) {
    const changes = yield* Git.workingTree(options)
    const root = yield* (yield* FileSystem).realPath(options.repoRoot)
    const diff = log === undefined ? changes : withoutFile(changes, (yield* Path).relative(root, log))
    const { _tag, advisories } = yield* Effect.tap(checkChangeSet({ ...options, diff }), warnOf)
    return Effect.succeed({ verdict: _tag, advisories })
  })
}

export const memorySearchOperation: Operation = {
  name: "memory.search",
  description: "Searches the project's memory, and gives the ids of the hits, one a line.",
  args: ["query"],
  optionalArgs: ["limit"],
  results: ["hits", "count"],
  safeToRepeat: true,
  whyNot: ({ limit }) =>
    limit === undefined || (Number.isSafeInteger(Number(limit)) && Number(limit) > 0)
      ? undefined
      : `the limit of memory.search must be a positive whole number, not ${limit}`,
  prepare: Effect.fnUntraced(function* ({ args, options: { repoRoot, executable, timeout } }) {
    const limit = args.limit === undefined ? undefined : Number(args.limit)
    const result = yield* memorySearch({ root: repoRoot, query: args.query!, limit, executable, timeout })
    const ids = result._tag === "Found" ? result.hits.map(({ id }) => id) : []
    return Effect.succeed({ hits: ids.join("\n"), count: String(ids.length) })
  })
}
