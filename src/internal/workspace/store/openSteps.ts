// Each step that has begun and is not settled has a file `open/KIND.ID.HOLDER` in the home.
import { readFileSync, renameSync, unlinkSync } from "node:fs"
import { unlessMissing } from "../service/files.js"
import { newOwner, ownerState, readOwner } from "../service/owner.js"
import { makeFolderIn, namesIn, writeWhole } from "./home.js"

export interface OpenFile {
  /** A `watch` looks out for what a finished step has left running. */
  readonly kind: "command" | "write" | "watch"
  readonly id: string
  /** The process that will settle the step, `nobody`, or the name by which an agent's later hook will find it. */
  readonly holder: string
}

export const thisProcess = (): string => newOwner("step")

export const nobody = "nobody"

export const pathOfOpen = (home: string, { kind, id, holder }: OpenFile): string =>
  `${home}/open/${kind}.${id}.${holder}`

export const listOpen = (home: string): Array<OpenFile> =>
  namesIn(`${home}/open`).flatMap((name) => {
    const [, kind, id = "", holder = ""] = /^(command|write|watch)\.([^.]+)\.(.+)$/.exec(name) ?? []
    return kind === undefined ? [] : { kind: kind as OpenFile["kind"], id, holder }
  })

/** Whether the step's process was killed, or gave the step up. */
export const isAbandoned = ({ holder }: OpenFile): boolean =>
  holder === nobody || (readOwner(holder) !== undefined && ownerState(holder) === "ended")

export const writeOpen = (home: string, file: OpenFile, content: unknown): void => {
  makeFolderIn(home, "open")
  writeWhole(pathOfOpen(home, file), JSON.stringify(content))
}

/** Gives `undefined` if the step has just been settled. */
export const readOpen = (home: string, file: OpenFile): string | undefined =>
  unlessMissing(() => readFileSync(pathOfOpen(home, file), "utf8"))

export const removeOpen = (home: string, file: OpenFile): void =>
  unlessMissing(() => unlinkSync(pathOfOpen(home, file)))

/** Leaves the step to the next one, or to `recover`. A rename needs no space, so this works on a full disk. */
export const abandon = (home: string, file: OpenFile): void =>
  unlessMissing(() => renameSync(pathOfOpen(home, file), pathOfOpen(home, { ...file, holder: nobody })))
