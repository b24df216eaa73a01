// Rewrites a patch so that a moved file appears as it does in a transaction: deleted at its old path, and edited from
// its old text at its new path.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { headerNames } from "../../engine/diff/paths.js"
import type { Discipline } from "../../engine/rules/disciplines.js"
import { mindsMoves, pairMoves } from "../../engine/rules/moves.js"
import type { Repository } from "./repository.js"
import { asBytes, endWithNul, splitAtNul, toLatin1 } from "./run.js"

const wholeFile = /^diff --git (.*)\n(new|deleted) file mode .*\nindex .*\n--- .*\n\+\+\+ .*\n(@@[^]*)/

export const showMovesAsEdits = (
  { git, isInWorkTree }: Repository,
  rules: ReadonlyArray<Discipline>,
  patch: Buffer
): Effect.Effect<Buffer, Unjudged> =>
  Effect.gen(function* () {
    if (!mindsMoves(rules) || !patch.includes("\ndeleted file mode ")) return patch
    const blocks = patch.toString("latin1").split(/(?<=\n)(?=diff --git )/)
    const files = blocks.flatMap((block, index) => {
      const [, header = "", kind, hunk = ""] = wholeFile.exec(block) ?? []
      if (kind === undefined) return []
      const text = hunk.replace(/^@@.*\n|\n\\ .*/g, "").replace(/(?<=^|\n)[-+]/g, "")
      return { index, header, kind, hunk, text, path: headerNames(header)![1].slice("b/".length) }
    })
    const [created, deleted] = [files.filter(({ kind }) => kind === "new"), files.filter(({ kind }) => kind !== "new")]

    const nameOf = ({ path }: { readonly path: string }): string => `./${toLatin1(path)}`
    const input = { stdin: endWithNul(deleted.map(nameOf)), accept: [1] }
    const asked = isInWorkTree ? git(["check-ignore", "--no-index", "--stdin", "-z"], input) : Effect.succeed("")
    // Git refuses a path that now leads through a link. All files then count as ignored, so no move is found, which can
    // only make the judgment stricter.
    const ignored = new Set(splitAtNul(yield* Effect.orElseSucceed(asked, () => input.stdin)))

    for (const [to, from] of pairMoves(
      rules,
      created,
      deleted.filter((file) => !ignored.has(nameOf(file)))
    )) {
      blocks[to.index] = `diff --git ${to.header}\n${from.hunk}${to.hunk}`
    }
    return asBytes(blocks.join(""))
  })
