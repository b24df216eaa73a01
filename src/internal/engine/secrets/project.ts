// The secrets of one project, under one config.
import { posix } from "node:path"
import type { FileChange } from "../../core/request.js"
import { realPathOf } from "../runtime/files.js"
import { folded, relativise, under } from "../runtime/paths.js"
import { makeFinder, type SearchNotes } from "./finder.js"
import { makeMasker, type Masker, redacted, shortestValue } from "./masker.js"
import { type Selection, selecting, usualSecrets } from "./selection.js"
import { everyValueIn, linesIn, secretsIn } from "./values.js"

/** Secret values, each with words for where it comes from, and a masker of them. */
export interface Values extends Masker {
  readonly origins: ReadonlyMap<string, string>
}

export interface ProjectSecrets {
  /** A path as seen from the root. One outside it starts with `..`, and still matches a glob for every folder. */
  readonly local: (path: string) => string
  /** Whether records leave out this file's text. */
  readonly isSecretFile: (path: string) => boolean
  /** Whether the text at this real path is read for secrets, as a secret file or an example, or through a link. */
  readonly isSource: (real: string) => boolean
  /** The values of the files that these rules cover, which `changes` may add to. */
  readonly valuesUnder: (selections: ReadonlyArray<Selection>, changes?: ReadonlyArray<FileChange>) => Values
  /** Whether the text of a secret file has a value that is not public. */
  readonly holdsSecret: (text: string) => boolean
  /** The files that this rule covers, and that hold a secret value. */
  readonly filesUnder: (selection: Selection) => Array<string>
  /** The absolute paths of the files that this rule covers, and whose values are not known. */
  readonly unreadUnder: (selection: Selection) => Array<string>
  readonly forRecords: (changes?: ReadonlyArray<FileChange>) => Masker
  /** For a rule's message, which may quote any piece of a secret file, as it is or as `changes` have it. */
  readonly forQuotes: (changes?: ReadonlyArray<FileChange>) => (text: string) => string
  readonly refresh: () => void
}

type Texts = ReadonlyMap<string, string>

/** Builds a value again only when the files have changed. */
const perTexts = <A>(build: (texts: Texts) => A): ((texts: Texts) => A) => {
  let last: { readonly texts: Texts; readonly value: A } | undefined
  return (texts) => (last?.texts === texts ? last : (last = { texts, value: build(texts) })).value
}

/** A folder with no config may be a home folder or `/`, so it is searched only if `isProject`. */
export const projectSecrets = (
  root: string,
  configured: ReadonlyArray<Selection>,
  isProject: boolean,
  notes?: SearchNotes
): ProjectSecrets => {
  const all: ReadonlyArray<Selection> = [selecting(usualSecrets.files, usualSecrets.except), ...configured]
  const isListed = (path: string): boolean => all.some(({ lists }) => lists(path))
  // An exception, such as `.env.example`, holds what is public.
  const isExample = (path: string): boolean => all.some(({ lists, covers }) => lists(path) && !covers(path))
  const isCovered = (path: string, selections = all): boolean => selections.some(({ covers }) => covers(path))
  const finder = makeFinder(root, isListed, isProject, notes)
  const realRoot = realPathOf(root) ?? root
  const local = (path: string): string =>
    relativise(root, path) ?? posix.relative(realRoot, `/${folded(under(realRoot, path))}`)

  /** A value in an example file counts as public, unless the change being judged is what put it there. */
  const isPublic = (value: string, texts: Texts, changes: ReadonlyArray<FileChange>): boolean =>
    [...texts].some(([path, text]) => {
      const isAdded = (change: FileChange): boolean =>
        change.path === path && !!change.post?.includes(value) && !change.pre?.includes(value)
      return isExample(path) && text.includes(value) && !changes.some(isAdded)
    })

  const holdsSecret = (text: string, texts: Texts): boolean =>
    [...secretsIn(text).keys()].some((value) => !isPublic(value, texts, []))

  const originsIn = (texts: Texts, selections: ReadonlyArray<Selection>, changes: ReadonlyArray<FileChange> = []) => {
    const versions = changes.flatMap(({ path, pre = "", post = "" }) => [[path, pre] as const, [path, post] as const])
    const found = [...versions, ...texts]
      .filter(([path]) => isCovered(path, selections))
      .flatMap(([path, text]) =>
        Array.from(secretsIn(text), ([value, name]) => [value, name ? `${name} in ${path}` : path] as const)
      )
    return new Map(found.filter(([value]) => !isPublic(value, texts, changes)))
  }

  /** Those of the changes that touch a secret file or an example. The finder is told of their files. */
  const relevant = (changes: ReadonlyArray<FileChange> = []): Array<FileChange> => {
    const touching = changes
      .map((change) => ({ ...change, path: local(change.path) }))
      .filter(({ path }) => isListed(path))
    for (const { path } of touching) if (!path.startsWith("../")) finder.expect(path)
    return touching
  }

  const valuesOf = (origins: ReadonlyMap<string, string>): Values => ({ ...makeMasker(origins.keys(), false), origins })
  const configuredValues = perTexts((texts) => valuesOf(originsIn(texts, configured)))

  // A value stays out of the records after its file has gone, since a conversation's history may still hold it.
  const recorded = new Set<string>()
  let recordMasker = makeMasker([], true)
  const recordMaskerFor = perTexts((texts) => {
    const { size } = recorded
    for (const value of originsIn(texts, all).keys()) recorded.add(value)
    return recorded.size === size ? recordMasker : (recordMasker = makeMasker(recorded, true))
  })

  const quoteMasker = (texts: Texts, changes: ReadonlyArray<FileChange> = []): ((text: string) => string) => {
    const changed = changes.filter(({ path }) => isCovered(path)).flatMap(({ pre = "", post = "" }) => [pre, post])
    const stored = [...texts].flatMap(([path, text]) => (isCovered(path) ? text : []))
    const secrets = [...originsIn(texts, all, changes).keys(), ...changed.flatMap(everyValueIn)]
    const lines = [...stored, ...changed].flatMap(linesIn).filter((line) => !isPublic(line, texts, changes))
    const { mask } = makeMasker(
      [...secrets, ...lines].filter(({ length }) => length >= shortestValue),
      true
    )
    // A rule may quote only part of a secret, so long words that occur inside a secret are masked too.
    const whole = secrets.join("\n")
    return (text) =>
      mask(text).replace(/[\w+/-]{10,}/g, (word) => (whole.includes(word) && /\d|.[A-Z]/.test(word) ? redacted : word))
  }
  const storedQuoteMasker = perTexts(quoteMasker)

  return {
    local,
    isSecretFile: (path) => isCovered(local(path)),
    isSource: (real) =>
      isListed(local(real)) || [...finder.texts().keys()].some((path) => realPathOf(`${root}/${path}`) === real),
    valuesUnder: (selections, given) => {
      const changes = relevant(given)
      const isUsual = changes.length === 0 && selections.length === configured.length
      return isUsual ? configuredValues(finder.texts()) : valuesOf(originsIn(finder.texts(), selections, changes))
    },
    holdsSecret: (text) => holdsSecret(text, finder.texts()),
    filesUnder: ({ covers }) => {
      const texts = finder.texts()
      return [...texts].flatMap(([path, text]) => (covers(path) && holdsSecret(text, texts) ? path : []))
    },
    unreadUnder: ({ covers }) => finder.unread().flatMap((path) => (covers(path) ? posix.join(root, path) : [])),
    forRecords: (given) => {
      const [changes, masker] = [relevant(given), recordMaskerFor(finder.texts())]
      return changes.length === 0
        ? masker
        : makeMasker([...recorded, ...originsIn(finder.texts(), all, changes).keys()], true)
    },
    forQuotes: (changes) =>
      changes ? quoteMasker(finder.texts(), relevant(changes)) : storedQuoteMasker(finder.texts()),
    refresh: finder.refresh
  }
}
