// Whatever is overwritten or removed is first copied to the store, with what it takes to bring it back.
import { randomBytes } from "node:crypto"
import { existsSync, readFileSync } from "node:fs"
import { Obstacle, writeWhole } from "./disk.js"
import { moveFolder, type Returned } from "./movedFolders.js"
import { openPack, type Pack } from "./pack.js"
import { isStillAt, makeMove, type Move, reversedMoves } from "./refs.js"
import { labelOf, rewrite, type Rewritten, type Step, survey, type Target } from "./rewrite.js"
import { discard, ensureVersion, makePrivateFolder, namesIn, storeVersion, trimKept } from "./store.js"
import { type Entry, holdsTheSame, isUnread } from "./tree.js"

export interface Kept {
  readonly version: number
  readonly id: string
  readonly keptAt: string
  readonly tool: string
  /** `replacedBy` is what was put in the place of `wanted`. */
  readonly targets: ReadonlyArray<Target & { readonly replacedBy?: Entry | undefined }>
  readonly moves: ReadonlyArray<Move>
  readonly returned?: ReadonlyArray<Returned> | undefined
}

type Replacement = Pick<Kept, "targets" | "moves" | "returned"> & { readonly pack: Pack }

export interface Keeping {
  readonly home: string
  readonly tool: string
  readonly maxFileBytes: number
  readonly maxStoreBytes: number
}

export interface Replaced extends Rewritten {
  readonly keptId: string
  readonly moved: ReadonlyArray<Move>
}

const withoutChildren = (entry: Entry | undefined): Entry | undefined => entry && { ...entry, children: undefined }

const keep = async (keeping: Keeping, id: string, { targets, moves, returned }: Replacement) => {
  const folder = `${keeping.home}/kept/${id}`
  makePrivateFolder(folder)
  const saveTo = openPack(`${folder}/pack`)
  try {
    const steps = await survey(targets, { maxFileBytes: keeping.maxFileBytes, saveTo })
    const kept: Kept = {
      version: storeVersion,
      id,
      keptAt: new Date().toISOString(),
      tool: keeping.tool,
      targets: steps
        .filter(({ found, wanted }) => !isUnread(found) && !isUnread(wanted))
        .map(({ area, path, found, wanted }) => ({ area, path, wanted: found, replacedBy: withoutChildren(wanted) })),
      moves: reversedMoves(moves),
      returned
    }
    writeWhole(`${folder}/kept.json`, kept)
    return steps
  } catch (error) {
    await discard(folder)
    throw error
  } finally {
    saveTo.close()
  }
}

/** If the copies cannot be made, it throws and changes nothing. */
export const replaceKeeping = async (
  keeping: Keeping,
  change: Replacement,
  hooks: { readonly onStart?: () => void; readonly isSpared?: (step: Step) => boolean } = {}
): Promise<Replaced> => {
  const keptId = randomBytes(4).toString("hex")
  const steps = await keep(keeping, keptId, change)
  hooks.onStart?.()
  const rewritten = await rewrite(steps, change.pack, `pdks-${keptId}`, hooks.isSpared ?? (() => false))
  const moved: Array<Move> = []
  for (const move of change.moves) {
    await makeMove(move).then(
      () => moved.push(move),
      (error: Error) => rewritten.failures.push(`${move.ref} (${error.message})`)
    )
  }
  await trimKept(keeping.home, keeping.maxStoreBytes)
  return { ...rewritten, keptId, moved }
}

const readKept = (home: string, id: string): Kept | undefined => {
  const file = `${home}/kept/${id}/kept.json`
  if (!/^\w+$/.test(id) || !existsSync(file)) return undefined
  const kept = JSON.parse(readFileSync(file, "utf8")) as Kept
  ensureVersion(kept, file)
  return kept
}

/** The oldest is first. */
export const listKept = (home: string): Array<Kept> =>
  namesIn(`${home}/kept`)
    .flatMap((id) => readKept(home, id) ?? [])
    .sort((a, b) => a.keptAt.localeCompare(b.keptAt))

/** Redoes what an undo took back. Unless `overwrites`, it refuses if any of those files has changed since. */
export const bringBack = async (keeping: Keeping, id: string, overwrites: boolean): Promise<Replaced> => {
  const kept = readKept(keeping.home, id)
  if (kept === undefined) throw new Obstacle("NotFound", `nothing is kept as ${id}`)
  const now = await survey(kept.targets, { maxFileBytes: keeping.maxFileBytes, saveTo: undefined })
  const hasChanged = (index: number): boolean => !holdsTheSame(now[index]!.found, kept.targets[index]!.replacedBy)
  const moves: Array<Move> = []
  for (const move of kept.moves) if (await isStillAt(move)) moves.push(move)

  const conflicts = [
    ...kept.targets
      .filter(
        ({ area }, index) => area.role !== "gitState" && hasChanged(index) && now[index]!.found?.kind !== "folder"
      )
      .map(labelOf),
    ...kept.moves.filter((move) => !moves.includes(move)).map(({ ref }) => ref)
  ]
  if (conflicts.length > 0 && !overwrites)
    throw new Obstacle("Status", `${conflicts.join(", ")} changed in the meantime`)
  // An index that has moved on holds someone's later staging. It gives way only if HEAD moves too.
  const targets = kept.targets.filter(
    ({ area }, index) => area.role !== "gitState" || moves.length > 0 || !hasChanged(index)
  )
  const pack = openPack(`${keeping.home}/kept/${id}/pack`)
  try {
    const replaced = await replaceKeeping(keeping, { targets, moves, pack })
    for (const folder of kept.returned ?? []) {
      if (!moveFolder(folder.area, folder.path, folder.movedTo))
        replaced.failures.push(`${labelOf(folder)} (not moved)`)
    }
    const stayed = kept.moves.filter((move) => !moves.includes(move))
    replaced.remarks.push(...stayed.map(({ ref, to }) => `${ref} has moved since, and was not set to ${to}`))
    return replaced
  } finally {
    pack.close()
  }
}
