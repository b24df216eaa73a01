// The ledger says which versions of which files came from guarded steps, and which commits were refused. It outlasts
// the history, since a file stays the agent's own for as long as its branch is open.
import { lazy } from "../../core/lazy.js"
import { decodeStored, LedgerLine, storeVersion } from "./format.js"
import { appendLine, linesOfFile, sizeOfFile, writeWhole } from "./home.js"

export interface Authorship {
  /** A step made the file, and nobody else has made it anew since. */
  readonly isCreated: boolean
  /** The file's hashes, oldest first, starting with the last version that someone other than the agent wrote. */
  readonly versions: ReadonlyArray<string>
}

export interface Ledger {
  readonly authorshipOf: (path: string) => Authorship
  readonly hasSeen: (path: string) => boolean
  readonly refusedCommits: () => ReadonlySet<string>
}

/** In place of a hash, this stands for no file. */
export const noFile = ""

const versionsKept = 16

const fileOf = (home: string): string => `${home}/ledger.jsonl`

export const hasLedger = (home: string): boolean => sizeOfFile(fileOf(home)) > 0

interface Known extends Authorship {
  /** The hashes that the file has had while it was the agent's. */
  readonly held: ReadonlyArray<string>
  /** Git has put someone else's file in the place of the agent's. */
  readonly isReplaced: boolean
}

const holding = (held: ReadonlyArray<string>, hash: string): ReadonlyArray<string> =>
  hash === noFile ? held : [...held.filter((each) => each !== hash), hash].slice(-versionsKept)

const afterChange = (known: Known | undefined, from: string, to: string): Known => {
  const isContinued = known?.versions.at(-1) === from
  const earlier = isContinued ? known.versions : [from]
  // Going back to an earlier version, as `git stash pop` does, gives that version back to whoever made it.
  const versions = earlier.includes(to) ? earlier.slice(0, earlier.indexOf(to) + 1) : [...earlier, to]
  const wasDeleted = known?.versions.at(-1) === noFile
  const isCreated =
    isContinued || (known !== undefined && !wasDeleted && from !== noFile) ? known.isCreated : from === noFile
  const isReplaced = known?.isReplaced === true && from !== noFile
  const held = isCreated ? (known?.held ?? []) : []
  return {
    isCreated,
    versions: versions.slice(-versionsKept),
    held: isCreated && !isReplaced ? holding(held, to) : held,
    isReplaced
  }
}

/** Another branch can have a different file under the same name, so only a version that the agent's file had is its. */
const afterBrought = (known: Known, from: string, to: string): Known => {
  const held = known.isReplaced ? known.held : holding(known.held, from)
  if (!held.includes(to)) return { ...known, held, isReplaced: to !== noFile }
  return afterChange({ ...known, held, isReplaced: false }, known.versions.at(-1)!, to)
}

const replay = (home: string, lines: ReadonlyArray<string>) => {
  const [files, refusedCommits] = [new Map<string, Known>(), new Set<string>()]
  for (const text of lines) {
    let line: LedgerLine
    try {
      line = decodeStored(LedgerLine, fileOf(home), text)
    } catch {
      // Without this line, its files count as someone else's, which is the stricter reading.
      continue
    }
    for (const [path = "", ...hashes] of line.changes) {
      for (let index = 1; index < hashes.length; index++) {
        const authorship = afterChange(files.get(path), hashes[index - 1]!, hashes[index]!)
        files.delete(path)
        files.set(path, authorship)
      }
    }
    for (const [path = "", from = noFile, to = noFile] of line.brought ?? []) {
      const known = files.get(path)
      if (known?.isCreated) files.set(path, afterBrought(known, from, to))
    }
    for (const commit of line.refusedCommits) refusedCommits.add(commit)
  }
  return { files, refusedCommits }
}

/** Most steps ask about a few files, and only the lines that name those are decoded. */
const filesSoughtAlone = 8

/** The file is read at the first question. */
export const openLedger = (home: string): Ledger => {
  const lines = lazy(() => linesOfFile(fileOf(home)))
  const linesWith = (text: string) =>
    replay(
      home,
      lines().filter((line) => line.includes(text))
    )
  const whole = lazy(() => replay(home, lines()))
  let questions = 0
  const knownOf = (path: string): Known | undefined =>
    (++questions > filesSoughtAlone ? whole() : linesWith(JSON.stringify(path))).files.get(path)
  return {
    authorshipOf: (path) => {
      const known = knownOf(path)
      return { isCreated: known?.isCreated === true && !known.isReplaced, versions: known?.versions ?? [] }
    },
    hasSeen: (path) => knownOf(path) !== undefined,
    refusedCommits: lazy(() => linesWith('"refusedCommits":["').refusedCommits)
  }
}

const textOf = (line: Omit<LedgerLine, "version">): string => JSON.stringify({ version: storeVersion, ...line })

const mostBytes = 1536 * 1024

const commitsKept = 1000

/** Writes one line for each file. If room runs out, files that steps created are the last to go, and older ones go first. */
const compact = (home: string): void => {
  const { files, refusedCommits } = replay(home, linesOfFile(fileOf(home)))
  let room = mostBytes
  const lines = [...files]
    .reverse()
    .sort(([, a], [, b]) => Number(b.isCreated) - Number(a.isCreated))
    .map(([path, { isCreated, versions, held, isReplaced }]) => {
      const changes = [[path, ...(isCreated ? [noFile, ...held.slice(-4), versions.at(-1)!] : versions)]]
      return textOf({ changes, ...(isReplaced && { brought: [[path, noFile, "?"]] }), refusedCommits: [] })
    })
    .filter((line) => (room -= line.length) > 0)
  const commits = textOf({ changes: [], refusedCommits: [...refusedCommits].slice(-commitsKept) })
  writeWhole(fileOf(home), [commits, ...lines.reverse(), ""].join("\n"))
}

/** The ledger is compacted each time that it has doubled, from this size on. */
const leastCompacted = 32 * 1024

export const appendToLedger = (home: string, line: Omit<LedgerLine, "version">): void => {
  if (line.changes.length + (line.brought?.length ?? 0) + line.refusedCommits.length === 0) return
  const doublings = (): number => Math.floor(Math.log2(Math.max(1, (2 * sizeOfFile(fileOf(home))) / leastCompacted)))
  const before = doublings()
  appendLine(fileOf(home), { version: storeVersion, ...line })
  if (doublings() > before) compact(home)
}

/** Marks these files as someone else's, by recording a deletion and then a change from an unknown version. */
export const disown = (home: string, paths: ReadonlyArray<string>): void =>
  appendToLedger(home, {
    changes: paths.flatMap((path) => [
      [path, "?", noFile],
      [path, "?", "??"]
    ]),
    refusedCommits: []
  })
