// Version 2 of what the store holds as JSON. Every later release must read it, so nothing here may be narrowed.
import * as Schema from "@effect/schema/Schema"
import { Finding, Unjudged } from "../../../Verdict.js"

export const storeVersion = 2

const version = Schema.Literal(storeVersion)

const Texts = Schema.Array(Schema.String)

const optionalText = Schema.optional(Schema.String)

const optionalFlag = Schema.optional(Schema.Boolean)

/** Recovery ends each process whose environment holds a step's id, and a short id would be in every environment. */
export const StepId: Schema.Schema<string> = Schema.String.pipe(
  Schema.pattern(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/, { message: () => "the id is damaged" })
)

/** A folder that a checkpoint covers: the root, or a part of a git folder. `shownAs` goes before its paths. */
export const Area = Schema.Struct({
  role: Schema.Literal("root", "hooks", "gitState"),
  folder: Schema.String,
  shownAs: Schema.String
})

export type Area = typeof Area.Type

/** What stood at a path. `content` is a file's hash or a link's target, and `offset` is -1 if no bytes were saved. */
export const Version = Schema.Struct({
  kind: Schema.Literal("file", "link", "folder", "special"),
  mode: Schema.Number,
  size: Schema.Number,
  content: Schema.String,
  offset: Schema.Number
})

export type Version = typeof Version.Type

/** `sharedFolder` holds the hooks and branches. It differs from `gitFolder` in a linked worktree. */
export const RepositoryPlace = Schema.Struct({
  top: Schema.String,
  gitFolder: Schema.String,
  sharedFolder: Schema.String
})

export type RepositoryPlace = typeof RepositoryPlace.Type

const Values = Schema.Record({ key: Schema.String, value: Schema.String })

export const GitState = Schema.Struct({
  /** The branch that is checked out, as `refs/heads/main`, or the commit if `HEAD` is detached. */
  head: Schema.String,
  /** Branches, tags, remote branches, and the marks of an operation that is under way, such as `MERGE_HEAD`. */
  refs: Values,
  /** The commits that a merge or rebase which is under way is bringing in. */
  merging: Texts,
  rebase: Schema.optional(Schema.Struct({ original: Schema.String, onto: Schema.String, autostash: Schema.String })),
  /** The index entries that differ from `HEAD`: a line `MODE ID STAGE` for each stage, or nothing for a deletion. */
  staged: Values,
  /** What `HEAD` has for each of those paths, in the same form. */
  committed: Values,
  /** Each is a commit, a space and a message. The newest is first. */
  stashes: Texts,
  /** The newest entries of the reflog of `HEAD`, in the same form. */
  reflog: Texts,
  /** Each is a settings file, a key and a value, with NULs between them. */
  settings: Texts,
  /** Each is a commit in `FETCH_HEAD`, a space and the address that it came from. */
  fetched: Texts,
  otherWorktrees: Schema.Array(Schema.Struct({ path: Schema.String, commit: optionalText, branch: optionalText })),
  /** The commit of the base branch. */
  base: optionalText
})

export type GitState = typeof GitState.Type

/** One value in a repository that changed. An empty `from` or `to` stands for no value. */
export const GitChange = Schema.Struct({
  place: RepositoryPlace,
  kind: Schema.Literal("head", "ref", "index", "stash", "setting", "worktree"),
  name: Schema.String,
  from: Schema.String,
  to: Schema.String
})

export type GitChange = typeof GitChange.Type

/** A change in the root has no `area`. `isBrought` marks what git brought from existing commits or the stash. */
export const FileChange = Schema.Struct({
  area: Schema.optional(Area),
  path: Schema.String,
  from: Schema.optional(Version),
  to: Schema.optional(Version),
  isIgnored: optionalFlag,
  isBrought: optionalFlag
})

export type FileChange = typeof FileChange.Type

const Changes = Schema.Struct({ files: Schema.Array(FileChange), git: Schema.Array(GitChange) })

export type Changes = typeof Changes.Type

/** One line of the history. A later line with the same id takes the place of an earlier one. */
export const StepRecord = Schema.Struct({
  version,
  id: Schema.String,
  time: Schema.String,
  kind: Schema.Literal("write", "command", "undo", "unattended"),
  tool: Schema.String,
  command: optionalText,
  /** The file that a call named, for a call that has changed none. */
  target: optionalText,
  conversation: optionalText,
  within: Texts,
  verdict: Schema.Literal("Upheld", "Blocked", "Unjudged"),
  isApproved: optionalFlag,
  /** True if the rules or a person allowed the step's result. An overlapping step need not judge it again. */
  isCleared: Schema.Boolean,
  findings: Schema.Array(Finding),
  reason: optionalText,
  /** The path, relative to the home, of the pack that the offsets in `made` and `undone` refer to. */
  pack: Schema.String,
  made: Changes,
  undone: Changes
})

export type StepRecord = typeof StepRecord.Type

/** What a step was asked to do, as far as another process needs to know in order to finish it. */
export const Plan = Schema.Struct({
  id: StepId,
  within: Texts,
  root: Schema.String,
  tool: Schema.String,
  command: optionalText,
  conversation: optionalText,
  enforce: Schema.optional(Schema.Literal("block", "advise")),
  configLayer: optionalText,
  telemetryPath: optionalText,
  actor: Schema.optional(Schema.Struct({ agentType: optionalText })),
  /** What the judge found in the command's text. A person has overruled any finding here that blocks. */
  textFindings: Schema.optional(Schema.Array(Finding)),
  changeSet: Schema.Boolean,
  include: Texts,
  /** The paths that the command's text says it will delete. */
  doomed: Schema.optional(Texts),
  undo: Schema.Literal("refused", "all", "nothing"),
  base: optionalText,
  maxFileBytes: Schema.Number,
  maxStoreBytes: Schema.Number
})

export type Plan = typeof Plan.Type

/** Each is the offset, the length and the hash of some bytes in a pack. */
const Slots = Schema.Array(Schema.Array(Schema.Union(Schema.Number, Schema.String)))

/** A scanned area. Its folders' rows lie in the pack, and `listing` leads to those of the top one. */
const StoredTree = Schema.Struct({ area: Area, listing: Slots })

export type StoredTree = typeof StoredTree.Type

/**
 * The settings that decide which paths a checkpoint covers. They are fixed before the action, so it cannot hide a
 * change.
 */
export const Extent = Schema.Struct({
  /** The ignore files above the root, each with the path from its folder to the root. */
  ignoreFiles: Schema.Array(Schema.Struct({ text: Schema.String, toRoot: Schema.String })),
  /** These are covered even if git ignores them: what the caller names, tracked files and the targets of links. */
  named: Texts,
  doomed: Schema.optional(Texts),
  exempt: Texts
})

export type Extent = typeof Extent.Type

export const HistoryEnd = Schema.Struct({ segment: Schema.Number, offset: Schema.Number })

export type HistoryEnd = typeof HistoryEnd.Type

/** `stamp` sums up the times of the files in the git folder, as they were just before the state was read. */
const StoredRepository = Schema.Struct({
  place: RepositoryPlace,
  state: GitState,
  stamp: optionalText,
  settingsStamp: optionalText
})

export type StoredRepository = typeof StoredRepository.Type

export const StoredCheckpoint = Schema.Struct({
  version,
  plan: Plan,
  startedAt: Schema.String,
  pack: Schema.String,
  /** Where the history ended when the step began. */
  historyEnd: HistoryEnd,
  /** The config, its layer and the files that rules read, in Base64. */
  ruleFiles: Schema.Record({ key: Schema.String, value: Schema.NullOr(Schema.String) }),
  layerName: optionalText,
  extent: Extent,
  trees: Schema.Array(StoredTree),
  /** A large root has a flat list of its files' times, which only speeds up a scan. */
  stamps: Schema.optional(Slots),
  repositories: Schema.Array(StoredRepository),
  /** Guarded links, each with its target. A change to the target is judged under the link's name too. */
  links: Schema.Array(Schema.Struct({ name: Schema.String, target: Schema.String })),
  /** For a watch: the steps that left something running. */
  families: Schema.optional(Schema.Array(StepId)),
  /** Version 1 recorded only `HEAD`, the branches and the stash of each repository. */
  isVersion1: optionalFlag
})

export type StoredCheckpoint = typeof StoredCheckpoint.Type

/** What the last checkpoint leaves to speed up the next. It can be thrown away at any time. */
export const StoredCache = Schema.Struct({
  version,
  pack: Schema.String,
  packStamp: Schema.String,
  firstPackSize: Schema.Number,
  extentKey: Schema.String,
  named: Texts,
  doomed: Texts,
  exempt: Texts,
  trackedKey: Schema.String,
  tracked: Texts,
  linked: Texts,
  ignored: Texts,
  repositories: Schema.Array(StoredRepository),
  trees: Schema.Array(StoredTree),
  stamps: Schema.optional(Slots),
  /** How many entries a scan had to walk when the stamps were new. */
  leftOut: Schema.Number
})

export type StoredCache = typeof StoredCache.Type

/** A write that is under way: its record so far, in which each `to` is what it means to write. */
export const StoredWrite = Schema.Struct({
  version,
  root: Schema.String,
  maxFileBytes: Schema.Number,
  record: StepRecord
})

/** A line of the ledger. Each change is a path and its hashes before and after; an empty hash stands for no file. */
export const LedgerLine = Schema.Struct({
  version,
  changes: Schema.Array(Texts),
  /** The changes that git made to files that a step had created. */
  brought: Schema.optional(Schema.Array(Texts)),
  refusedCommits: Texts
})

export type LedgerLine = typeof LedgerLine.Type

const Versioned = Schema.Struct({ version: Schema.Number })

/** Reads JSON from the store, and throws an Unjudged that names the file and what is wrong with it. */
export const decodeStored = <A>(schema: Schema.Schema<A>, file: string, text: string): A => {
  let found: number | undefined
  try {
    const json: unknown = JSON.parse(text)
    found = Schema.decodeUnknownSync(Versioned)(json).version
    return Schema.decodeUnknownSync(schema)(json)
  } catch (error) {
    const cause = (error as Error).message.split("\n").at(-1)!.replace(/^\W+/, "").slice(0, 200)
    const isNewer = found !== undefined && found > storeVersion
    const reason = isNewer ? `${file} needs a newer polydeukes-effect` : `${file} is damaged (${cause})`
    throw new Unjudged({ kind: "InvalidOutput", reason })
  }
}
