// Reads a store of version 1. What its undos kept joins the history, and its pending transaction becomes an open step.
import * as Schema from "@effect/schema/Schema"
import { existsSync, readFileSync, renameSync } from "node:fs"
import { isUnjudged, type Unjudged } from "../../../Verdict.js"
import { errorCode } from "../../core/fault.js"
import { ownerState } from "../service/owner.js"
import {
  Area,
  decodeStored,
  type GitChange,
  type GitState,
  Plan,
  RepositoryPlace,
  type StepRecord,
  type StoredCheckpoint,
  type StoredTree,
  storeVersion,
  Version
} from "./format.js"
import { discard, makeFolderIn, namesIn } from "./home.js"
import { nobody, pathOfOpen, writeOpen } from "./openSteps.js"
import { type Pack, shortHash, withPack } from "./pack.js"

const version = Schema.Literal(1)

const Texts = Schema.Array(Schema.String)

// The larger schemas are built only when they are needed, because every hook loads this file.
const keptSchema = () =>
  Schema.Struct({
    version,
    id: Schema.String,
    keptAt: Schema.String,
    tool: Schema.String,
    targets: Schema.Array(
      Schema.Struct({
        area: Area,
        path: Schema.String,
        wanted: Schema.optional(Version),
        replacedBy: Schema.optional(Version)
      })
    ),
    moves: Schema.Array(
      Schema.Struct({ repository: RepositoryPlace, ref: Schema.String, from: Schema.String, to: Schema.String })
    )
  })

const recordOfKept = ({ id, keptAt, tool, targets, moves }: ReturnType<typeof keptSchema>["Type"]): StepRecord => {
  const files = targets.map(({ area, path, wanted, replacedBy }) => ({
    ...(area.role !== "root" && { area }),
    path,
    // Only the displaced version has its bytes in this pack.
    from: replacedBy && { ...replacedBy, offset: -1 },
    to: wanted
  }))
  const git = moves.map(({ repository: place, ref: name, from, to }): GitChange => {
    return { place, kind: name === "HEAD" ? "head" : "ref", name, from, to }
  })
  const undone = {
    files: files.map((change) => ({ ...change, from: change.to, to: change.from })),
    git: git.map((change) => ({ ...change, from: change.to, to: change.from }))
  }
  const step = { version: storeVersion, id, time: keptAt, kind: "command", tool, within: [] } as const
  return {
    ...step,
    verdict: "Blocked",
    isCleared: false,
    findings: [],
    pack: `kept/${id}/pack`,
    made: { files, git },
    undone
  }
}

/** The newest is first. */
export const keptRecords = (home: string): Array<StepRecord | Unjudged> => {
  const files = namesIn(`${home}/kept`).map((id) => `${home}/kept/${id}/kept.json`)
  const records = files.filter(existsSync).map((file) => {
    try {
      return recordOfKept(decodeStored(keptSchema(), file, readFileSync(file, "utf8")))
    } catch (error) {
      return error as Unjudged
    }
  })
  const timeOf = (record: StepRecord | Unjudged): string => (isUnjudged(record) ? "" : record.time)
  return records.sort((a, b) => timeOf(b).localeCompare(timeOf(a)))
}

const { within: _within, undo: _undo, ...planFields } = Plan.fields

const Refs = Schema.Struct({
  head: Schema.String,
  branches: Schema.Record({ key: Schema.String, value: Schema.String }),
  stashes: Texts
})

// The journal's pairs are arrays, whose members are decoded one by one.
const Pairs = Schema.Array(Schema.Array(Schema.Unknown))

const journalSchema = () =>
  Schema.Struct({
    version,
    startedAt: Schema.String,
    plan: Schema.Struct(planFields),
    layerName: Schema.optional(Schema.String),
    ruleFiles: Schema.Array(Schema.Array(Schema.NullOr(Schema.String))),
    extent: Schema.Struct({ ignoreFiles: Schema.optional(Schema.Array(Texts)), named: Texts, exempt: Texts }),
    repositories: Pairs,
    aliases: Schema.Array(Texts),
    trees: Pairs
  })

const stateOf = ({ head, branches: refs, stashes }: typeof Refs.Type): GitState => {
  return {
    head,
    refs,
    stashes,
    merging: [],
    staged: {},
    committed: {},
    reflog: [],
    settings: [],
    fetched: [],
    otherWorktrees: []
  }
}

const Top = Schema.Struct({ mode: Schema.Number, children: Schema.optional(Schema.Unknown) })

/** The journal held the top folder itself, which now has a row in the pack like any other. */
const listingOf = (top: unknown, pack: Pack): StoredTree["listing"] => {
  if (top === undefined) return []
  const { mode, children = null } = Schema.decodeUnknownSync(Top)(top)
  const page = Buffer.from(JSON.stringify([["", "folder", mode, 0, 0, 0, 0, "recent", "", -1, "project", children]]))
  return [[pack.append(page), page.length, shortHash(page)]]
}

const packName = "packs/version-1"

const checkpointOf = (journal: ReturnType<typeof journalSchema>["Type"], pack: Pack): StoredCheckpoint => ({
  version: storeVersion,
  plan: { ...journal.plan, within: [], undo: "refused" },
  startedAt: journal.startedAt,
  pack: packName,
  historyEnd: { segment: 1, offset: 0 },
  ruleFiles: Object.fromEntries(journal.ruleFiles),
  layerName: journal.layerName,
  extent: {
    ...journal.extent,
    ignoreFiles: (journal.extent.ignoreFiles ?? []).map(([text = "", toRoot = ""]) => ({ text, toRoot }))
  },
  trees: journal.trees.map(([area, top]) => ({
    area: Schema.decodeUnknownSync(Area)(area),
    listing: listingOf(top, pack)
  })),
  repositories: journal.repositories.map(([place, refs]) => ({
    place: Schema.decodeUnknownSync(RepositoryPlace)(place),
    state: stateOf(Schema.decodeUnknownSync(Refs)(refs))
  })),
  links: journal.aliases.map(([name = "", target = ""]) => ({ name, target })),
  isVersion1: true
})

export const hasVersion1 = (home: string): boolean => existsSync(`${home}/level-0`)

/** A journal that cannot be read becomes an open step that cannot be read, which `recover --keep` settles. */
export const migrateVersion1 = (home: string): void => {
  const level = `${home}/level-0`
  if (!hasVersion1(home) || namesIn(`${level}/lock`).some((owner) => ownerState(owner) !== "ended")) return
  const journal = [`${level}/undoing.json`, `${level}/pending.json`].find((file) => existsSync(file))
  if (journal !== undefined) {
    const [pack, file] = [`${home}/${packName}`, { kind: "command", id: "version-1", holder: nobody } as const]
    makeFolderIn(home, "packs")
    makeFolderIn(home, "open")
    if (existsSync(`${level}/pack`)) renameSync(`${level}/pack`, pack)
    const text = readFileSync(journal, "utf8")
    try {
      const decoded = decodeStored(journalSchema(), journal, text)
      writeOpen(
        home,
        file,
        withPack(pack, "a+", (opened) => checkpointOf(decoded, opened))
      )
    } catch (error) {
      // A failed system call, as on a full disk, leaves the journal for another try.
      if (errorCode(error) !== undefined) throw error
      renameSync(journal, pathOfOpen(home, file))
    }
  }
  for (const name of namesIn(home)) if (name.startsWith("level-")) discard(`${home}/${name}`)
}
