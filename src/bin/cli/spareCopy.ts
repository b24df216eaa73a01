// The store holds a spare copy of this program, which the hooks run while `node_modules` is missing. Otherwise every
// command would be refused then, including the one that reinstalls.
import { cpSync, realpathSync, renameSync, statSync } from "node:fs"
import { dirname } from "node:path"
import { defaultStore, discard } from "../../internal/workspace/store/home.js"

/** A shell expression for the spare copy. It is evaluated when a hook runs. */
export const spareCopyInShell =
  "${POLYDEUKES_STORE:-${XDG_STATE_HOME:-$HOME/.local/state}/polydeukes-effect}/bin/pdks-effect.cjs"

/** Copies this program to the store, if it is newer than the copy there. */
export const keepSpareCopy = (): void => {
  const [program, folder] = [realpathSync(process.argv[1]!), `${defaultStore()}/bin`]
  const copiedAt = statSync(`${folder}/pdks-effect.cjs`, { throwIfNoEntry: false })?.ctimeMs ?? 0
  if (copiedAt >= statSync(program).ctimeMs) return
  const draft = `${folder}-${process.pid}`
  try {
    cpSync(dirname(program), draft, { recursive: true })
    discard(folder)
    renameSync(draft, folder)
  } finally {
    discard(draft)
  }
}
