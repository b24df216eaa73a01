// HEAD, the branches and the stash. They are moved through git, so that the reflog keeps every commit.
import { askGit, askGitForLines, type RepositoryPlace } from "./repositories.js"

export interface Refs {
  /** The branch that is checked out, as `refs/heads/main`, or the commit if HEAD is detached. */
  readonly head: string
  readonly branches: Readonly<Record<string, string>>
  /** The branches that another worktree has checked out, and may move at any time. */
  readonly elsewhere: ReadonlyArray<string>
  /** Each is a commit, a space and a message. The newest is first. */
  readonly stashes: ReadonlyArray<string>
}

const isBranch = (head: string): boolean => head.startsWith("refs/")

export const commitOf = ({ head, branches }: Refs): string | undefined => (isBranch(head) ? branches[head] : head)

export const readRefs = async (repository: RepositoryPlace): Promise<Refs> => {
  const ask = (...args: Array<string>) => askGitForLines(repository, args)
  const format = "--format=%(HEAD)%00%(objectname)%00%(refname)%00%(worktreepath)"
  const rows = (await ask("for-each-ref", format, "refs/heads", "refs/stash")).map((line) => line.split("\0"))
  const branches = rows.filter(([, , name]) => name?.startsWith("refs/heads/"))
  const head =
    branches.find(([mark]) => mark === "*")?.[2] ??
    (await ask("symbolic-ref", "--quiet", "HEAD"))[0] ??
    (await ask("rev-parse", "--verify", "HEAD"))[0]!
  const hasStash = rows.some(([, , name]) => name === "refs/stash")
  return {
    head,
    branches: Object.fromEntries(branches.map(([, commit, name]) => [name!, commit!])),
    elsewhere: branches.flatMap(([mark, , name, worktree]) => (mark !== "*" && worktree ? name! : [])),
    stashes: hasStash
      ? await ask("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "refs/stash", "--")
      : []
  }
}

/** An empty `from` or `to` stands for a branch that does not exist. */
export interface Move {
  readonly repository: RepositoryPlace
  readonly ref: string
  readonly from: string
  readonly to: string
}

/** How to get back. A new branch or stash entry stays, and one that was dropped returns. */
export const movesBack = (repository: RepositoryPlace, before: Refs, after: Refs): Array<Move> => {
  const isOurs = (ref: string): boolean => !before.elsewhere.includes(ref) && !after.elsewhere.includes(ref)
  const branches = [...new Set(Object.keys(before.branches).concat(isBranch(before.head) ? before.head : []))]
  const dropped = before.stashes.filter((entry) => !after.stashes.includes(entry)).reverse()
  return [
    ...branches.filter(isOurs).map((ref) => ({ ref, from: after.branches[ref] ?? "", to: before.branches[ref] ?? "" })),
    { ref: "HEAD", from: after.head, to: before.head },
    ...dropped.map((entry) => ({ ref: "refs/stash", from: "", to: entry }))
  ].flatMap((move) => (move.from === move.to ? [] : { repository, ...move }))
}

export const reversedMoves = (moves: ReadonlyArray<Move>): Array<Move> =>
  moves.flatMap((move) => (move.ref === "refs/stash" ? [] : { ...move, from: move.to, to: move.from }))

export const isStillAt = async ({ repository, ref, from }: Move): Promise<boolean> => {
  const { head, branches } = await readRefs(repository)
  return (ref === "HEAD" ? head : (branches[ref] ?? "")) === from
}

export const makeMove = async ({ repository, ref, from, to }: Move): Promise<void> => {
  const git = (...args: Array<string>) => askGit(repository, args)
  const why = ["-m", "polydeukes: transaction"]
  if (ref === "refs/stash") {
    const gap = to.indexOf(" ")
    await git("update-ref", "--create-reflog", "-m", to.slice(gap + 1) || "stash", ref, to.slice(0, gap))
  } else if (ref === "HEAD") {
    await (isBranch(to) ? git("symbolic-ref", ...why, ref, to) : git("update-ref", "--no-deref", ...why, ref, to))
  } else if (to === "") {
    // A branch that had no commit loses its reflog with its first one, so another name holds on to that.
    await git("update-ref", `refs/polydeukes/undone/${from}`, from)
    await git("update-ref", ...why, "-d", ref, from)
  } else await git("update-ref", "--create-reflog", ...why, ref, to, from)
}

/**
 * `git gc` drops what was staged once the index has lost it. The files are back, so git can store those again. Gives a
 * remark for each that had changed since it was staged.
 */
export const mendIndex = async (repository: RepositoryPlace, refs: Refs): Promise<Array<string>> => {
  const ask = (args: Array<string>, stdin?: string) => askGitForLines(repository, args, stdin)
  const base = commitOf(refs) ?? (await ask(["hash-object", "-t", "tree", "--stdin"]))[0]!
  const listed = (await askGit(repository, ["diff-index", "--cached", "-z", "--no-renames", base, "--"])).toString()
  const staged = new Map(
    Array.from(listed.matchAll(/:\d+ 100\d+ \w+ (\w+) \w+\0([^\0]+)\0/g), (row) => [row[1]!, row[2]!])
  )
  const answers = await ask(["cat-file", "--batch-check"], [...staged.keys()].map((id) => `${id}\n`).join(""))
  const remarks: Array<string> = []
  for (const [id, answer] of answers.map((line) => line.split(" "))) {
    if (answer !== "missing") continue
    const path = staged.get(id!)!
    const [stored] = await ask(["hash-object", "-w", "--", path]).catch(() => [])
    if (stored !== id) remarks.push(`git has pruned the staged version of ${path}`)
  }
  return remarks
}
