// What hosts and records need to know of a project's secrets.
import { Fault } from "../../core/fault.js"
import type { FileChange } from "../../core/request.js"
import type { Project, Projects } from "../adapter/projects.js"
import { realPathOf } from "../runtime/files.js"
import type { Masker } from "./masker.js"

/** A masker knows the values of the moment at which it was asked for. A path is absolute, or relative to the root. */
export interface Secrets {
  /** Masks the values of the files that `secret` rules name, also as `changes` have them. With no such rule there is none. */
  readonly forModel: (changes?: ReadonlyArray<FileChange>) => Masker | undefined
  /** Under any config, also masks the values of `.env` files and private keys, and tokens of well-known shapes. */
  readonly forRecords: (changes?: ReadonlyArray<FileChange>) => Masker
  /** Whether the judge must be asked before this file is read. It searches no folder. */
  readonly guardsRead: (path: string) => boolean
  /** Whether a record must leave out this file's whole text. It searches no folder. */
  readonly isSecretFile: (path: string) => boolean
  /** Has the next masker search for new secret files. Known files are checked every time. */
  readonly refresh: () => void
}

export const secretsIn = ({ config, refresh, secrets, selections }: Project): Secrets => {
  // If the config does not load, its `secret` rules are unknown, so the model gets the same masking as the logs.
  const isBroken = (): boolean => config().rules instanceof Fault
  return {
    forModel: (changes) => {
      if (isBroken()) return secrets().forRecords()
      return selections().length === 0 ? undefined : secrets().valuesUnder(selections(), changes)
    },
    forRecords: (changes) => secrets().forRecords(changes),
    guardsRead: (path) =>
      isBroken() ? secrets().isSecretFile(path) : selections().some(({ covers }) => covers(secrets().local(path))),
    isSecretFile: (path) => secrets().isSecretFile(path),
    refresh
  }
}

/** Whether the judge must be asked before this file is read, under this name or its real one. `path` is absolute. */
export const guardsRead = (projects: Projects, root: string, path: string): boolean =>
  [path, realPathOf(path) ?? path].some(secretsIn(projects(root)).guardsRead)
