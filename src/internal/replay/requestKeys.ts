// Computes the keys by which replay looks up a check. Equal requests get equal keys, however their lists were stored
// and whatever was redacted. Replay therefore needs none of the project's secrets.
import { digest } from "./digest.js"
import { isAddition, type Roots, storedSessionIn, type StoredCheck, withLists } from "./format.js"
import { type HeldLists, makeListHasher, runningHashes } from "./lists.js"
import { diffIn, withoutSecretLines } from "./redact/request.js"
import { asHashes, type IsSecret, placeholder, compileRedactGlobs } from "./redact/secrets.js"
import { type CheckForms, formsOfNew, type ListForms, withoutClock } from "./sessions.js"

interface RequestKeys {
  /** Returns the key of a logged check. It must be called for a log's checks in order. */
  readonly ofStored: (forms: CheckForms, roots: Roots) => string
  /** Returns each key under which a new request may be found in that log. */
  readonly ofNew: (request: StoredCheck, roots: Roots) => Array<string>
}

/** Replay only looks requests up, so every list counts as already stored. */
const everyList: HeldLists = { has: () => true, hold: () => {} }

/**
 * A diff's `files` are not part of the key. Like the disk, they belong to the project, and the config decides which of
 * them come with the diff.
 */
const keyOf = (request: StoredCheck, listEnds: ReadonlyArray<string | undefined>, roots: Roots): string => {
  const { enforce, configLayer } = request
  const bare = storedSessionIn(request)
    ? withLists(request, { userMessages: listEnds[0], toolCalls: listEnds[1] })
    : request
  return digest(asHashes({ enforce, configLayer, subject: "input" in bare ? bare.input : diffIn(bare) }, roots))
}

export const makeRequestKeys = (): RequestKeys => {
  const hashList = makeListHasher()
  /** Maps a list's hash in the chain to its hash in a key. */
  const ends = new Map<string, string>()
  const redactOptions = new Map<string, IsSecret>()

  const endOfStored = (
    { stored, hashes }: ListForms,
    roots: Roots,
    covered: (item: never) => unknown
  ): string | undefined => {
    const { after, add } = isAddition(stored) ? stored : { after: undefined, add: stored }
    const start = after && ends.get(after)
    const added = runningHashes(
      add.map((item) => asHashes(covered(item as never), roots)),
      roots,
      start
    )
    if (isAddition(stored)) added.forEach((end, index) => ends.set(hashes[hashes.length - added.length + index]!, end))
    return added.at(-1) ?? start
  }

  return {
    ofStored: ({ stored, lists }, roots) => {
      const { redact } = stored
      if (redact && !redactOptions.has(redact.join("\0")))
        redactOptions.set(redact.join("\0"), compileRedactGlobs(redact))
      const listEnds = lists && [
        endOfStored(lists.userMessages, roots, withoutClock),
        endOfStored(lists.toolCalls, roots, (call) => call)
      ]
      return keyOf(stored, listEnds ?? [], roots)
    },
    ofNew: (request, roots) => {
      if (!("input" in request)) {
        // Logs of version 2 hashed only the redacted lines of a diff, so that form of the key is tried too.
        const older = Array.from(redactOptions.values(), (isSecret) =>
          withoutSecretLines(request, isSecret, (hidden) => placeholder(hidden, roots))
        )
        return [...new Set([diffIn(request), ...older])].map((diff) => keyOf({ ...request, diff }, [], roots))
      }
      const hashed = <A>(item: A): A => asHashes(item, roots)
      const { lists } = formsOfNew(request, roots, hashList, everyList, { version: 0, message: hashed, call: hashed })
      const endOf = ({ covered, hashes }: ListForms) =>
        (Array.isArray(covered) ? runningHashes(covered, roots) : hashes).at(-1)
      return [keyOf(request, lists ? [endOf(lists.userMessages), endOf(lists.toolCalls)] : [], roots)]
    }
  }
}
